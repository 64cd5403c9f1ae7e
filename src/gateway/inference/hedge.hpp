#pragma once

#include <memory>
#include <vector>

#include "gateway/inference/attempt_source.hpp"
#include "gateway/inference/concurrent_attempt.hpp"
#include "sluice/limits/model_selector.hpp"

namespace sluice::gateway {

// Runs an attempt and, if it has no output after hedge_after, a second one at another model. The first to
// give output wins.
class Hedge {
 public:
  Hedge(const AttemptSource& source, RequestScope& scope, limits::ModelSelector& selector);

  // Call it once.
  void start(std::unique_ptr<AdmittedAttempt> first);
  // The next attempt that has failed or has output; null when none is left. If it has output, the other has
  // been cancelled and charged.
  net::Task<std::unique_ptr<AdmittedAttempt>> next_result();

 private:
  net::Task<> start_second();
  std::vector<std::size_t> other_ready_models();
  static std::unique_ptr<AdmittedAttempt> take_and_cancel_loser(ConcurrentAttempt& finished,
                                                                ConcurrentAttempt& other);

  const AttemptSource& source_;
  RequestScope& scope_;
  limits::ModelSelector& selector_;
  TimePoint second_due_;
  ConcurrentAttempt first_;
  ConcurrentAttempt second_;
};

}  // namespace sluice::gateway
