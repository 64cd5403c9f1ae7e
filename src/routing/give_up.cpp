#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/routing/fallback.hpp"

namespace sluice::routing {
namespace {

using State = Standing::State;

constexpr Duration unstated_wait = 1s;

}  // namespace

Failure Fallback::give_up(std::span<const Standing> standings, TimePoint now) const {
  if (rejected_for_good_) return rejection(attempts_.back());
  if (auto failure = overflow()) return std::move(*failure);
  if (auto failure = passing_failure(standings, now)) return std::move(*failure);
  if (const FailedAttempt* attempt = first_of(ProviderErrorKind::rejected)) return rejection(*attempt);

  const bool none_could_try = std::ranges::all_of(
      attempts_, [](const FailedAttempt& a) { return a.fault.kind == ProviderErrorKind::unsupported; });
  // The last model is usually the cheapest, so its figures say how far the request is from fitting.
  const auto unaffordable =
      std::find_if(entries_.rbegin(), entries_.rend(), [](const Entry& e) { return e.over_budget; });
  if (none_could_try && unaffordable != entries_.rend()) return *unaffordable->over_budget;
  if (none_could_try) {
    return {.message = fmt::format("No model of the chain can serve this request ({}).", history()),
            .final = true};
  }
  return {.code = ErrorCode::upstream_failed,
          .message = fmt::format("No model answered ({}). Sluice's log names the setting to fix.", history()),
          .final = true};
}

std::optional<Failure> Fallback::passing_failure(std::span<const Standing> standings, TimePoint now) const {
  std::vector<std::string> resting;
  std::vector<std::string> open;
  TimePoint rest_ends = never;
  TimePoint probe_starts = never;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (standings[i].state == State::ready || entries_[i].over_budget) continue;
    const bool rests = standings[i].state == State::resting;
    (rests ? resting : open).push_back(chain_[i]->name);
    TimePoint& earliest = rests ? rest_ends : probe_starts;
    earliest = std::min(
        earliest, standings[i].state == State::being_probed ? now + unstated_wait : standings[i].ready_at);
  }
  const std::string attempts = attempts_.empty() ? "" : fmt::format(" Attempts: {}.", history());

  if (first_of(ProviderErrorKind::throttled) != nullptr || !resting.empty()) {
    const Duration wait = resting.empty() ? unstated_wait : rest_ends - now;
    return Failure{.code = ErrorCode::rate_limit_exceeded,
                   .message = fmt::format("The provider's rate limit was reached{}{}.{}",
                                          resting.empty() ? "" : " for ", join(resting), attempts),
                   .retry_after = wait};
  }
  if (first_of(ProviderErrorKind::timed_out) != nullptr) {
    return Failure{.code = ErrorCode::upstream_timeout,
                   .message = "No model answered in time. Try again, or raise the timeout." + attempts};
  }
  const FailedAttempt* failed = first_of(ProviderErrorKind::unavailable);
  if (failed == nullptr && open.empty()) failed = first_of(ProviderErrorKind::stale_connection);
  if (failed != nullptr) {
    return Failure{.code = ErrorCode::upstream_failed,
                   .message = "No model answered. Try again, or add a fallback." + attempts,
                   .provider_type = failed->fault.is_error_event ? failed->fault.type : ""};
  }
  if (open.empty()) return std::nullopt;
  return Failure{
      .code = ErrorCode::upstream_circuit_open,
      .message = fmt::format("Calls to {} are paused after repeated failures.{}", join(open), attempts),
      .retry_after = probe_starts - now};
}

// Each agent looks for one of these phrases before it compacts. Cline ignores them if the text also
// speaks of a rate limit, so the other attempts are listed without their providers' words.
std::optional<Failure> Fallback::overflow() const {
  const FailedAttempt* found = first_of(ProviderErrorKind::overflow);
  if (found == nullptr) return std::nullopt;
  const FailedAttempt& attempt = *found;
  const auto window = chain_[attempt.model]->context_window;
  std::string message =
      fmt::format("prompt is too long: maximum context length exceeded for {}{}. Shorten the conversation.",
                  chain_[attempt.model]->name, window ? fmt::format(" ({} tokens)", *window) : "");
  if (!attempt.fault.message.empty()) message += " The provider said: " + attempt.fault.message;
  if (attempts_.size() > 1) message += fmt::format(" Attempts: {}.", history(false));
  return Failure{.code = ErrorCode::context_length_exceeded, .message = std::move(message), .final = true};
}

Failure Fallback::rejection(const FailedAttempt& attempt) const {
  Failure failure{.code = ErrorCode::upstream_rejected,
                  .message = fmt::format("{} refused the request ({}): {}", chain_[attempt.model]->name,
                                         attempt.fault.cause, attempt.fault.message),
                  .reply = attempt.fault.reply,
                  .provider_type = attempt.fault.type};
  if (failure.reply && attempt.translated) failure.reply->body.clear();
  return failure;
}

const Fallback::FailedAttempt* Fallback::first_of(ProviderErrorKind kind) const {
  const auto found =
      std::ranges::find(attempts_, kind, [](const FailedAttempt& attempt) { return attempt.fault.kind; });
  return found == attempts_.end() ? nullptr : &*found;
}

std::string Fallback::history(bool with_provider_words) const {
  constexpr std::size_t longest_quote = 300;
  std::vector<std::string> lines;
  for (const auto& [model, fault, translated] : attempts_) {
    const bool hidden = !with_provider_words && fault.kind == ProviderErrorKind::throttled;
    lines.push_back(fmt::format("{}: {}", chain_[model]->name, hidden ? "throttled" : fault.cause));
    if (with_provider_words && !fault.message.empty())
      lines.back() += ": " + printable(fault.message, longest_quote);
  }
  return join(lines, "; ");
}

}  // namespace sluice::routing
