#pragma once

#include <optional>

#include "gateway/inference/attempt_source.hpp"
#include "sluice/limits/model_selector.hpp"

namespace sluice::gateway {

// Tries the models of a request's chain until one answers. Each round chooses models, waits for admission,
// and makes an attempt. limits::ModelSelector and its routing::Fallback make the choices; this class adds the
// clock and the waiting.
class AttemptLoop {
 public:
  // The scope must have begun admission. `preferred` is the position of the model to try first.
  AttemptLoop(const AttemptSource& source, RequestScope& scope, std::size_t preferred);

  // Every attempt but the answer is in the scope's record by the time this returns, and so are the models
  // that were passed over.
  net::Task<Result<Answer>> run();

 private:
  // The position of the model that was granted. Nothing means that the models must be chosen again.
  using Admitted = std::optional<std::size_t>;

  net::Task<Result<Answer>> find_answer();
  net::Task<Result<Admitted>> admit(const routing::Fallback::Try& choice, const ModelHealth::View& seen);
  Failure not_admitted(const Lease::Outcome& outcome) const;
  // These two return null if there is no answer.
  net::Task<Answer> call(std::size_t position);
  net::Task<Answer> accept_or_record(std::unique_ptr<AdmittedAttempt> admitted);
  net::Task<> record_failure(AdmittedAttempt& admitted);
  net::Task<> sleep(routing::Fallback::Sleep pause, const ModelHealth::View& seen);
  bool drop_unaffordable_models();
  void note_shortfall(std::size_t position, const limits::Shortfall& shortfall);

  const AttemptSource& source_;
  RequestScope& scope_;
  const config::Policy& policy_;
  net::Waiter& waiter_;
  limits::ModelSelector selector_;
  // Set while a wait for admission is paused to choose again, so that `patience` does not start over.
  std::optional<TimePoint> queued_since_;
  std::vector<const config::Model*> refreshed_;  // each gets one more attempt after refusing a credential
};

}  // namespace sluice::gateway
