#include "observer.hpp"

namespace sluice::gateway {
namespace {

std::string_view result_of(const std::optional<ProviderError>& fault) {
  if (!fault) return "ok";
  switch (fault->kind) {
    case ProviderErrorKind::throttled: return "throttled";
    case ProviderErrorKind::unavailable: return "unavailable";
    case ProviderErrorKind::timed_out: return "timed_out";
    case ProviderErrorKind::stale_connection: return "stale_connection";
    case ProviderErrorKind::key_refused: return "key_refused";
    case ProviderErrorKind::no_credit: return "no_credit";
    case ProviderErrorKind::unknown_model: return "unknown_model";
    case ProviderErrorKind::overflow: return "overflow";
    case ProviderErrorKind::rejected: return "rejected";
    case ProviderErrorKind::unsupported: return "unsupported";
    case ProviderErrorKind::cancelled: break;
  }
  return "cancelled";
}

}  // namespace

Observer::Observer(Services& services, const Snapshot& snapshot, const net::MessageHead& head)
    : services_(services), snapshot_(snapshot), head_(head) {
  if (const auto& traces = snapshot.config().traces) trace_ = RequestTrace::start(*traces, head.headers);
  ++services_.reporters.open_requests;
}

Observer::~Observer() {
  --services_.reporters.open_requests;
}

void Observer::attempt_ended(const RequestRecord& request, dialect::Operation operation,
                             const Attempt& attempt, const std::vector<limits::Scope>& caller_scopes) {
  const AttemptRecord& record = request.attempts.back();
  const std::string_view result = result_of(attempt.fault());
  services_.reporters.metrics.count_attempt(request.caller, record, result);
  if (trace_) trace_->add_attempt(request, operation, attempt, result);

  const auto& alerts = snapshot_.config().alerts;
  if (!alerts) return;
  const config::Model& model = attempt.model();
  if (const auto& fault = attempt.fault())
    raise(limits::provider_error_alarm(model, *fault, services_.health.down_for(model), *alerts));
  watch_budgets(caller_scopes, record.day);
  watch_budgets(limits::scopes_of(model), record.day);
}

void Observer::could_not_afford(const limits::Shortfall& shortfall) {
  if (!snapshot_.config().alerts) return;
  const Day today = snapshot_.config().calendar.day_of(WallClock::now());
  raise(limits::shortfall_alarm(shortfall.scope.name, shortfall.balance, shortfall.needed, today));
}

void Observer::found_loop(const RequestRecord& request, bool stopped) {
  if (const auto& alerts = snapshot_.config().alerts)
    raise(limits::loop_alarm(request.caller, request.loop_repeats, stopped, *alerts));
}

void Observer::request_ended(const RequestRecord& request) {
  services_.reporters.metrics.count_request(request);
  if (trace_) services_.reporters.spans.send(snapshot_.collector(), trace_->finish(request, head_));
}

void Observer::watch_budgets(const std::vector<limits::Scope>& scopes, Day today) {
  for (const limits::Scope& scope : scopes) {
    if (!scope.limits->has_budget()) continue;
    std::vector<limits::Balance> balances;
    services_.admitter.with([&](limits::Admission& admission, limits::Moment now) {
      balances = admission.balances_of(scope.name, now.day);
    });
    for (const limits::Balance& balance : balances) raise(limits::budget_alarm(scope.name, balance, today));
  }
}

void Observer::raise(const std::optional<limits::Alarm>& alarm) {
  if (alarm) services_.reporters.webhook.raise(snapshot_.webhook(), *alarm);
}

}  // namespace sluice::gateway
