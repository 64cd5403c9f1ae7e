#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "../quirks.hpp"
#include "../temporary_folder.hpp"
#include "failure.hpp"
#include "mends.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::conformance {
namespace {

// Throttling says nothing about a model, so the request is sent again.
constexpr int most_throttled_retries = 3;
constexpr Duration longest_throttled_wait = 60s;

// Leaves a check's steps early.
struct TrialEnded : std::exception {
  explicit TrialEnded(Finding result) : finding(std::move(result)) {}

  Finding finding;
};

Duration interval_of(const Limits& limits) {
  return limits.rate ? limits.rate->period / limits.rate->count : Duration::zero();
}

}  // namespace

Trial::Trial(Session& session, const config::Model& model, const std::filesystem::path& data_dir)
    : session_(session), model_(model), gateway_(session.config, model, data_dir) {}

Finding Trial::run(Session& session, const config::Model& model, const Steps& steps) {
  const TemporaryFolder data_dir;
  Finding finding;
  std::string earlier_failure;
  {
    // The lessons are all stored only once the gateway has stopped.
    Trial trial(session, model, data_dir.path());
    finding = trial.follow(steps);
    earlier_failure = trial.earlier_failure_;
  }
  const dialect::Lessons lessons = read_lessons(data_dir.path());
  finding.lessons = mend_from_lessons(session.config, model, lessons.all());
  if (earlier_failure.empty() || finding.status >= Status::failed) return finding;
  if (!finding.lessons.empty() && !session.config.defaults.repair) {
    finding.status = Status::failed;
    finding.detail = "it needs a repair, and defaults.repair is false: " + earlier_failure;
  } else if (finding.status == Status::ok && finding.lessons.empty()) {
    finding.status = Status::warning;
    finding.detail = "it passed only at a further call, after " + earlier_failure;
  } else if (finding.status == Status::ok) {
    finding.status = Status::repaired;
    finding.detail = earlier_failure;
  }
  return finding;
}

Finding Trial::follow(const Steps& steps) {
  try {
    std::string remark = steps(*this);
    return warning_.empty() ? Finding{Status::ok, std::move(remark)} : Finding{Status::warning, warning_};
  } catch (const TrialEnded& ended) {
    return ended.finding;
  }
}

Trial::Exchange Trial::ask(const Dialogue& dialogue) {
  const Usage most = dialogue.most_usage();
  for (int retries = 0;; ++retries) {
    expect_to_afford(most);
    wait_for_turn();
    expect_no_interrupt();
    Response response = session_.client.send(gateway_.socket_path(), dialogue);
    const RequestRecord record = gateway_.take_record();
    const std::vector<AttemptRecord>& attempts = record.attempts;
    session_.spend.charge(model_, most, attempts);
    expect_no_interrupt();

    const Duration wait = std::max<Duration>(
        from_seconds(parse_number(response.headers.get("retry-after")).value_or(0)).value_or(0s),
        1s * (1 << retries));
    if (response.status == 429 && retries < most_throttled_retries && wait <= longest_throttled_wait) {
      session_.next_call[model_.provider->name] = Clock::now() + wait;
      continue;
    }
    if (auto failure = find_failure(session_.config, model_, response, record)) end(std::move(*failure));
    note_earlier_attempts(attempts);
    return {std::move(response.answer), attempts.at(attempts.size() - 1),
            std::string(response.headers.get("x-sluice-dropped"))};
  }
}

void Trial::warn(std::string detail) {
  if (warning_.empty()) warning_ = std::move(detail);
}

void Trial::end(Finding finding) {
  throw TrialEnded(std::move(finding));
}

void Trial::wait_for_turn() {
  TimePoint& next_call = session_.next_call[model_.provider->name];
  if (next_call > Clock::now()) session_.client.sleep_until(next_call);
  next_call = Clock::now() + std::max(interval_of(model_.limits), interval_of(model_.provider->limits));
}

void Trial::expect_to_afford(const Usage& most) const {
  if (session_.spend.can_afford(model_, most)) return;
  end({.status = Status::skipped,
       .detail = "it could cost more than what is left of --max-usd",
       .is_for_money = true});
}

void Trial::expect_no_interrupt() const {
  if (session_.client.was_interrupted()) end({Status::skipped, "the run was interrupted"});
}

// A provider may close an idle connection at any time, so that is no fault.
void Trial::note_earlier_attempts(std::span<const AttemptRecord> attempts) {
  for (const AttemptRecord& attempt : attempts) {
    if (earlier_failure_.empty() && attempt.outcome != "ok" &&
        !contains(attempt.outcome, "reused connection"))
      earlier_failure_ = publishable(session_.config, attempt.outcome);
  }
}

}  // namespace sluice::cli::conformance
