#pragma once

#include "request_trace.hpp"
#include "services.hpp"

namespace sluice::gateway {

// Reports one request to the metrics, and to the collector and the webhook where those are set.
class Observer {
 public:
  Observer(Services& services, const Snapshot& snapshot, const net::MessageHead& head);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  // Once it is the last in the record, and has been settled with the caller's scopes.
  void attempt_ended(const RequestRecord& request, dialect::Operation operation, const Attempt& attempt,
                     const std::vector<limits::Scope>& caller_scopes);
  void could_not_afford(const limits::Shortfall& shortfall);
  void found_loop(const RequestRecord& request, bool stopped);
  void request_ended(const RequestRecord& request);

 private:
  void watch_budgets(const std::vector<limits::Scope>& scopes, Day today);
  void raise(const std::optional<limits::Alarm>& alarm);

  Services& services_;
  const Snapshot& snapshot_;
  const net::MessageHead& head_;
  std::unique_ptr<RequestTrace> trace_;
};

}  // namespace sluice::gateway
