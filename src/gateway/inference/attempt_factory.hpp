#pragma once

#include <filesystem>
#include <memory>

#include "gateway/inference/admitted_attempt.hpp"
#include "gateway/inference/planned_request.hpp"
#include "sluice/dialect/reasoning_memory.hpp"
#include "sluice/net/client.hpp"
#include "sluice/routing/fallback.hpp"
#include "sluice/store/reasoning_log.hpp"

namespace sluice::gateway {

// Makes attempts for all requests: it picks the provider's key and shapes the request for the model. It owns
// what attempts share, which is the connections and the models' reasoning state.
class AttemptFactory {
 public:
  AttemptFactory(net::LoopGroup& loops, const std::filesystem::path& data_dir, ModelHealth& health);

  // Returns an attempt that has not started. If the model cannot be called after all, it refunds the grant,
  // records any lasting reason in `fallback`, and returns null.
  std::unique_ptr<AdmittedAttempt> make_or_refund(const PlannedRequest& planned,
                                                  const dialect::Request& request, RequestScope& scope,
                                                  routing::Fallback& fallback, AdmittedAttempt::Grant grant);

  // The first model's own answer to a count_tokens request, if it gives one in time.
  net::Task<std::optional<std::string>> count_tokens(const PlannedRequest& planned,
                                                     const dialect::Request& request);

 private:
  Result<dialect::Outgoing, ProviderError> build_request(const PlannedRequest& planned,
                                                         const dialect::Request& request,
                                                         const config::Model& model,
                                                         std::string_view provider_key);

  ModelHealth& health_;
  net::Client client_;
  store::ReasoningLog reasoning_log_;
  dialect::ReasoningMemory reasoning_;
};

}  // namespace sluice::gateway
