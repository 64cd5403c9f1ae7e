#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sluice/core/provider_error.hpp"
#include "sluice/dialect/exchange.hpp"
#include "sluice/net/call.hpp"

namespace sluice::cli {

// What came of one question to a provider.
struct Outcome {
  std::optional<net::CallError> error;  // no whole response came
  int status = 0;
  std::optional<ProviderError> fault;  // the response was a refusal, or not what was asked for
  std::string body;

  bool is_ok() const { return !error && !fault; }
  bool is(ProviderErrorKind kind) const { return fault && fault->kind == kind; }
};

// Asks one provider one question at a time. The daemon's own code shapes each, so the URL, the key's header
// and the quirks are those that real traffic will meet.
class ProviderLine {
 public:
  // The lowest cap that every dialect takes.
  static constexpr Tokens trial_tokens = 16;

  ProviderLine(const config::Config& config, const std::shared_ptr<const config::Provider>& provider,
               net::Client& client, net::Loop& loop);

  const net::Origin& origin() const { return origin_; }

  // Free. `names` gets the models on the list's first page.
  net::Task<Outcome> list_models(std::string_view key, std::vector<std::string>& names);
  // Free. A relay whose list is public may describe a key that it knows, as OpenRouter does.
  net::Task<bool> describes(std::string_view key);
  // Free only for count_tokens; a conversation is one word, answered in at most `trial_tokens`.
  net::Task<Outcome> try_model(const config::Model& model, std::string_view key,
                               dialect::Operation operation);

 private:
  Result<dialect::Outgoing, ProviderError> shape(const config::Model& model, std::string_view key,
                                                 dialect::Operation operation);
  net::Task<Outcome> get(std::string_view endpoint, std::string_view key);
  net::Task<Outcome> send(std::string_view method, const dialect::Outgoing& outgoing, Duration timeout);

  const config::Config& config_;
  config::Model any_model_;  // stands in where a question is about no model
  net::Origin origin_;
  net::Client& client_;
  net::Waiter waiter_;
  std::optional<dialect::Request> request_;  // the last one shaped, to which its Outgoing refers
};

}  // namespace sluice::cli
