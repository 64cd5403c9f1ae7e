#include "sluice/routing/attempt_history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

constexpr Duration unstated_wait = 1s;

std::optional<Failure> disabled_failure(std::span<const AttemptHistory::PausedModel> paused, TimePoint now) {
  std::vector<std::string> names;
  TimePoint back_at = never;
  for (const auto& [model, standing] : paused) {
    if (standing.state != Standing::State::disabled) continue;
    names.push_back(model->id());
    back_at = std::min(back_at, standing.ready_at);
  }
  if (names.empty()) return std::nullopt;
  return Failure{
      .code = ErrorCode::model_disabled,
      .message = fmt::format(
          "An administrator has disabled {}. Use another model, or ask for `sluice enable`.", join(names)),
      .retry_after = back_at == never ? std::nullopt : std::optional(back_at - now)};
}

}  // namespace

AttemptHistory AttemptHistory::without_quotes() const {
  AttemptHistory unquoted;
  for (const auto& [model, error, translated] : entries_)
    unquoted.add({model, {.kind = error.kind, .cause = error.cause}, translated});
  return unquoted;
}

std::string AttemptHistory::last_cause(const config::Model& model) const {
  const auto last = std::ranges::find(entries_.rbegin(), entries_.rend(), &model, &Entry::model);
  return last == entries_.rend() ? "" : last->error.cause;
}

Failure AttemptHistory::explain(std::span<const PausedModel> paused, TimePoint now,
                                std::optional<Failure> over_budget) const {
  if (first_of(ProviderErrorKind::too_large) != nullptr) {
    return {
        .code = ErrorCode::upstream_failed,
        .message = fmt::format("The answer is too large ({}). Ask for less, or raise that bound.", summary()),
        .final = true};
  }
  if (first_of(ProviderErrorKind::no_room) != nullptr) {
    return {.code = ErrorCode::overloaded,
            .message = fmt::format("Too many large requests and answers are in memory ({}). Try again, or "
                                   "raise max_buffered_size.",
                                   summary()),
            .retry_after = unstated_wait};
  }
  if (auto failure = overflow()) return std::move(*failure);
  if (auto failure = temporary_failure(paused, now)) return std::move(*failure);
  if (const Entry* rejected = first_of(ProviderErrorKind::rejected)) return rejection(*rejected);
  if (entries_.size() == 1 && entries_.front().error.reply) return rejection(entries_.front());

  const bool any_was_called = std::ranges::any_of(
      entries_, [](const Entry& entry) { return entry.error.kind != ProviderErrorKind::unsupported; });
  if (any_was_called) {
    return {
        .code = ErrorCode::upstream_failed,
        .message = fmt::format("No model answered ({}). Sluice's log names the setting to fix.", summary()),
        .final = true};
  }
  if (over_budget) return std::move(*over_budget);
  if (auto failure = disabled_failure(paused, now)) return std::move(*failure);
  return {.message = fmt::format("No model of the chain can serve this request ({}).", summary()),
          .final = true};
}

std::optional<Failure> AttemptHistory::temporary_failure(std::span<const PausedModel> paused,
                                                         TimePoint now) const {
  std::vector<std::string> resting;
  std::vector<std::string> open;
  TimePoint rest_ends = never;
  TimePoint probe_starts = never;
  for (const auto& [model, standing] : paused) {
    if (standing.state == Standing::State::disabled) continue;
    if (standing.state == Standing::State::resting) {
      resting.push_back(model->id());
      rest_ends = std::min(rest_ends, standing.ready_at);
    } else {
      open.push_back(model->id());
      const bool is_being_probed = standing.state == Standing::State::being_probed;
      probe_starts = std::min(probe_starts, is_being_probed ? now + unstated_wait : standing.ready_at);
    }
  }
  const std::string attempts = entries_.empty() ? "" : fmt::format(" Attempts: {}.", summary());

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
  const Entry* failed = first_of(ProviderErrorKind::unavailable);
  if (failed == nullptr) failed = first_of(ProviderErrorKind::model_failed);
  if (failed == nullptr && open.empty()) failed = first_of(ProviderErrorKind::stale_connection);
  if (failed != nullptr) {
    return Failure{
        .code = ErrorCode::upstream_failed,
        .message = "No model answered. Try again, or add a fallback." + attempts,
        .provider_type = failed->error.is_error_event && failed->error.kind != ProviderErrorKind::model_failed
                             ? failed->error.type
                             : ""};
  }
  if (open.empty()) return std::nullopt;
  return Failure{
      .code = ErrorCode::upstream_circuit_open,
      .message = fmt::format("Calls to {} are paused after repeated failures.{}", join(open), attempts),
      .retry_after = probe_starts - now};
}

// Each agent looks for one of these phrases before it compacts. Cline ignores them if the text also
// speaks of a rate limit, so the other attempts are listed without their providers' words.
std::optional<Failure> AttemptHistory::overflow() const {
  const Entry* entry = first_of(ProviderErrorKind::overflow);
  if (entry == nullptr) return std::nullopt;
  const auto window = entry->model->context_window;
  std::string message =
      fmt::format("prompt is too long: maximum context length exceeded for {}{}. Shorten the conversation.",
                  entry->model->id(), window ? fmt::format(" ({} tokens)", *window) : "");
  if (!entry->error.message.empty()) message += " The provider said: " + entry->error.message;
  if (entries_.size() > 1) message += fmt::format(" Attempts: {}.", summary(false));
  return Failure{.code = ErrorCode::context_length_exceeded, .message = std::move(message), .final = true};
}

Failure AttemptHistory::rejection(const Entry& entry) {
  Failure failure{
      .code = ErrorCode::upstream_rejected,
      .message = fmt::format("{} refused the request ({}){}{}", entry.model->id(), entry.error.cause,
                             entry.error.message.empty() ? "" : ": ", entry.error.message),
      .reply = entry.error.reply,
      .provider_type = entry.error.type};
  if (failure.reply && entry.translated) failure.reply->body.clear();
  return failure;
}

const AttemptHistory::Entry* AttemptHistory::first_of(ProviderErrorKind kind) const {
  const auto found = std::ranges::find(entries_, kind, [](const Entry& entry) { return entry.error.kind; });
  return found == entries_.end() ? nullptr : &*found;
}

std::string AttemptHistory::summary(bool with_provider_words) const {
  constexpr std::size_t longest_quote = 300;
  std::vector<std::string> lines;
  for (const auto& [model, error, translated] : entries_) {
    const bool hidden = !with_provider_words && error.kind == ProviderErrorKind::throttled;
    lines.push_back(fmt::format("{}: {}", model->id(), hidden ? "throttled" : error.cause));
    if (with_provider_words && !error.message.empty())
      lines.back() += ": " + printable(error.message, longest_quote);
  }
  return join(lines, "; ");
}

}  // namespace sluice::routing
