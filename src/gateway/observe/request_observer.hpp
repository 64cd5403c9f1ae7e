#pragma once

#include <memory>
#include <span>

#include "gateway/observe/reporters.hpp"
#include "gateway/observe/request_log.hpp"
#include "gateway/observe/request_trace.hpp"

namespace sluice::gateway {

// Reports one request to the log and the metrics, and to the collector and the webhook where those are set.
// It changes nothing about the request.
class RequestObserver {
 public:
  RequestObserver(Reporters& reporters, const Snapshot& snapshot, const net::MessageHead& head);
  RequestObserver(const RequestObserver&) = delete;
  RequestObserver& operator=(const RequestObserver&) = delete;
  ~RequestObserver();

  // A valid traceparent takes the place of the request's header. Call it before any attempt.
  void trace_under(std::string_view traceparent);
  // For a server that continues the trace. Empty unless this request is sampled.
  std::string traceparent() const { return trace_ ? trace_->traceparent() : ""; }

  // Call it once the attempt is the last in the record, and has been charged to the caller's scopes.
  void attempt_ended(const RequestRecord& request, const Attempt& attempt,
                     std::span<const limits::Scope> caller_scopes);
  void could_not_afford(const limits::Shortfall& shortfall) {
    reporters_.alerts.check_shortfall(snapshot_, shortfall);
  }
  void found_loop(const RequestRecord& request, bool stopped) {
    reporters_.alerts.check_loop(snapshot_, request, stopped);
  }
  void found_secrets(const RequestRecord& request);
  void request_ended(const RequestRecord& request, const RequestNotes& notes);

 private:
  Reporters& reporters_;
  const Snapshot& snapshot_;
  const net::MessageHead& head_;
  std::string_view run_;                 // empty unless the path names one
  std::unique_ptr<RequestTrace> trace_;  // null unless this request is sampled
};

}  // namespace sluice::gateway
