#pragma once

#include "sluice/core/record.hpp"
#include "sluice/dialect/exchange.hpp"
#include "sluice/net/client.hpp"
#include "sluice/wire/sse.hpp"
#include "snapshot.hpp"

namespace sluice::gateway {

// One call to one model, streamed or not. It turns what the provider sends into output for the client,
// and keeps the timeouts. Destroying it ends the call.
class Attempt {
 public:
  struct Setting {
    const Snapshot& snapshot;
    const config::Policy& policy;
    const dialect::RequestSummary& request;
    config::ModelPtr model;
    std::string_view provider_key;
    bool is_hedge = false;
  };

  Attempt(Setting setting, net::Client& client, net::Waiter& waiter);

  // Returns at the first output, or with the whole answer, or with a fault().
  net::Task<> start(dialect::Outgoing outgoing, bool needs_new_connection);
  // For delivery: whole. Reads on to the end, or until it holds max_response_size.
  net::Task<> hold();
  // Adds what one read brings to output(), until is_over().
  net::Task<> advance();
  // Time spent waiting for a slow client is not the provider's silence.
  void excuse(Duration pause);
  void cancel();
  // Another attempt had output first.
  void lose();

  bool has_answer() const { return has_answer_; }
  // It broke while it was held, so the client need never know.
  bool broke_unseen() const { return is_held_ && fault_; }
  bool is_over() const { return is_over_; }
  const std::optional<ProviderError>& fault() const { return fault_; }
  const dialect::Progress& progress() const { return converter_->progress(); }

  const config::Model& model() const { return *setting_.model; }
  std::string_view provider_key() const { return setting_.provider_key; }
  bool is_hedge() const { return setting_.is_hedge; }
  TimePoint started() const { return started_; }
  const Headers& response_headers() const { return response_headers_; }
  // Whole events, or a whole answer's body.
  std::string_view output() const { return whole_body_.size() > 0 ? whole_body_.view() : output_; }
  void clear_output();
  // Adds the error event that tells the client its stream broke.
  void add_error_event(const Failure& failure) { converter_->on_broken(failure, output_); }

  AttemptRecord conclude() const;

 private:
  net::Task<std::optional<net::CallError>> read_whole_body(std::size_t limit, TimePoint deadline);
  net::Task<> read_refusal();
  net::Task<> read_whole_answer();
  void take(const wire::SseEvent& event, bool is_unterminated);
  void end_stream(const std::optional<net::CallError>& error);
  void fail(ProviderError fault);
  ProviderError fault_from(const net::CallError& error) const;
  TimePoint deadline() const;
  Usage estimated_usage() const;

  Setting setting_;
  net::Call call_;
  std::unique_ptr<dialect::Converter> converter_;
  wire::SseFramer framer_;
  Headers response_headers_;
  std::string output_;
  Buffer whole_body_;
  std::optional<ProviderError> fault_;
  TimePoint started_ = Clock::now();
  TimePoint last_bytes_;
  TimePoint last_output_;
  bool has_answer_ = false;
  bool is_held_ = setting_.policy.delivery == config::Delivery::whole;
  bool is_over_ = false;
};

}  // namespace sluice::gateway
