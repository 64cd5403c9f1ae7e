#pragma once

#include "gateway/inference/attempt.hpp"
#include "sluice/telemetry/trace.hpp"

namespace sluice::gateway {

// A span for a request, and below it one for each attempt, named as the GenAI conventions ask.
class RequestTrace {
 public:
  // Null if this request is not sampled.
  static std::unique_ptr<RequestTrace> start(const config::TraceSettings& settings, const Headers& headers);

  explicit RequestTrace(telemetry::TraceContext parent) : parent_(std::move(parent)), own_(parent_.child()) {}

  // For the request's last attempt, just as it ends.
  void add_attempt(const RequestRecord& request, const Attempt& attempt, std::string_view result);
  // All the spans, with commas between them.
  std::string finish(const RequestRecord& request, const net::MessageHead& head) const;

 private:
  telemetry::TraceContext parent_;
  telemetry::TraceContext own_;
  std::string attempts_;
};

}  // namespace sluice::gateway
