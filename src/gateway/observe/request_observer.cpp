#include "gateway/observe/request_observer.hpp"

#include "sluice/core/text.hpp"
#include "sluice/net/contain.hpp"

namespace sluice::gateway {
namespace {

std::string_view result_of(const std::optional<ProviderError>& error) {
  if (!error) return "ok";
  switch (error->kind) {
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
    case ProviderErrorKind::model_failed: return "model_failed";
    case ProviderErrorKind::repaired: return "repaired";
    case ProviderErrorKind::too_large: return "too_large";
    case ProviderErrorKind::no_room: return "no_room";
    case ProviderErrorKind::cancelled: break;
  }
  return "cancelled";
}

}  // namespace

RequestObserver::RequestObserver(Reporters& reporters, const Snapshot& snapshot, const net::MessageHead& head)
    : reporters_(reporters), snapshot_(snapshot), head_(head), run_(dialect::run_in(head.path())) {
  if (const auto& traces = snapshot.config().traces)
    trace_ = RequestTrace::start(*traces, head.headers.get("traceparent"));
  reporters_.runs.open_request(run_);
  ++reporters_.open_requests;
}

RequestObserver::~RequestObserver() {
  --reporters_.open_requests;
  net::contain("closing a request", [this] { reporters_.runs.close_request(run_); });
}

void RequestObserver::trace_under(std::string_view traceparent) {
  const auto& traces = snapshot_.config().traces;
  if (traces && telemetry::TraceContext::parse(traceparent))
    trace_ = RequestTrace::start(*traces, traceparent);
}

void RequestObserver::attempt_ended(const RequestRecord& request, const Attempt& attempt,
                                    std::span<const limits::Scope> caller_scopes) {
  const AttemptRecord& record = request.attempts.back();
  const std::string_view result = result_of(attempt.error());
  reporters_.metrics.count_attempt(request.caller, record, result);
  if (trace_) trace_->add_attempt(request, attempt, result);

  if (!snapshot_.config().alerts) return;
  Alerts& alerts = reporters_.alerts;
  if (const auto& error = attempt.error()) alerts.check_provider_error(snapshot_, attempt.model(), *error);
  if (attempt.has_answer()) alerts.check_recovery(snapshot_, attempt.model());
  alerts.check_budgets(snapshot_, caller_scopes, record.day);
  alerts.check_budgets(snapshot_, limits::scopes_of(attempt.model()), record.day);
}

void RequestObserver::found_secrets(const RequestRecord& request) {
  for (const std::string_view finding : split_list(request.protection.secrets, '\n')) {
    log_secret(request, finding);
    reporters_.metrics.count_secret(finding.substr(0, finding.find(" in ")));
    reporters_.alerts.report_secret(snapshot_, request, finding);
  }
}

void RequestObserver::request_ended(const RequestRecord& request, const RequestNotes& notes) {
  reporters_.runs.add(run_, request);
  if (notes.tool) {
    reporters_.metrics.count_tool_call(notes.tool->server, notes.tool->name, request);
    log_tool_call(request, notes);
  } else {
    reporters_.metrics.count_request(request);
    log_request(request, notes);
  }
  if (trace_)
    reporters_.spans.send(snapshot_.collector(),
                          trace_->finish(request, notes, head_, snapshot_.config().tls.has_value()));
}

}  // namespace sluice::gateway
