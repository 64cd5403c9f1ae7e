#include "gateway/endpoints/admin/routes.hpp"

#include <algorithm>
#include <array>
#include <future>

#include "sluice/admin/keys.hpp"
#include "sluice/core/url_encoding.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using admin::Sources;
using limits::Admission;
using limits::Moment;

constexpr std::size_t most_listed = 1000;
constexpr Duration longest_flush = 500ms;

// A reading should include every request that was answered before it. A failing ledger is read as it is.
void flush(store::Ledger& ledger) {
  const auto stored = std::make_shared<std::promise<void>>();
  const std::future<void> done = stored->get_future();
  if (ledger.refresh([stored](const store::Access&) { stored->set_value(); })) done.wait_for(longest_flush);
}

AdminJob overview(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    if (!sources.ledger.has_traffic()) flush(request.daemon.ledger);
    return admin::overview_json(sources, request.principal.key(), request.daemon.ledger.error());
  }};
}

template <auto read>
AdminJob from_ledger(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    return read(sources, request.query);
  }};
}

AdminJob story(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    return admin::story_json(sources, request.id, request.query);
  }};
}

AdminJob report(const AdminRequest& asked) {
  admin::ReportTerms terms = admin::report_terms(asked.query);
  if (asked.is_for_own) terms.only.emplace_back(store::ReportKey::user, asked.caller.user);
  const auto plan = admin::plan_report(asked.snapshot->config(), terms, WallClock::now());
  const auto write = [plan](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    return admin::report_text(sources.ledger, sources.config.calendar, plan);
  };
  return {write,
          plan.style.format == admin::ReportFormat::csv ? "text/csv; charset=utf-8" : "application/json"};
}

AdminJob budgets(const AdminRequest& request) {
  std::vector<limits::AccountTotals> totals;
  request.daemon.admitter.with(
      [&](Admission& admission, Moment now) { totals = admission.active_totals(now.day); });
  return {[totals = std::move(totals)](const AdminRequest&, const Sources& sources) mutable {
    return admin::budgets_json(sources, std::move(totals));
  }};
}

admin::TotalsLookup totals_in(Admitter& admitter) {
  return [&admitter](const std::string& scope) {
    limits::AccountTotals totals;
    admitter.with([&](Admission& admission, Moment now) { totals = admission.totals_of(scope, now.day); });
    return totals;
  };
}

AdminJob usage(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    return admin::usage_json(sources, request.principal.key(), request.caller, request.principal.expires,
                             totals_in(request.daemon.admitter));
  }};
}

AdminJob status_line(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    return admin::status_json(sources, request.query, request.principal.key(), request.caller,
                              totals_in(request.daemon.admitter));
  }};
}

AdminJob own_budgets(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    return admin::own_budgets_json(sources, request.caller, totals_in(request.daemon.admitter));
  }};
}

admin::ModelState state_of(const DaemonState& daemon, const config::ModelPtr& model) {
  admin::ModelState state{daemon.health.view({model}).standings.front()};
  for (const limits::Scope& scope : limits::scopes_of(*model)) {
    daemon.admitter.with([&](Admission& admission, Moment now) {
      std::ranges::move(admission.gauges_of(scope, now.time), std::back_inserter(state.gauges));
    });
  }
  return state;
}

constexpr std::array<std::string_view, LiveRequests::phase_count> phase_names{"queued", "sleeping", "calling",
                                                                              "answering"};

admin::LiveRequest live_request(LiveRequests::Summary one) {
  return {std::move(one.id),
          one.age,
          std::move(one.caller),
          std::move(one.route),
          std::move(one.model),
          phase_names.at(static_cast<std::size_t>(one.phase)),
          one.phase < LiveRequests::Phase::calling,
          std::move(one.blocking_limit)};
}

AdminJob live(const AdminRequest& request) {
  const DaemonState& daemon = request.daemon;
  LiveRequests::Listing listing = daemon.live.list(most_listed);
  admin::Live seen{.total = listing.total,
                   .state_of = [&daemon](const config::ModelPtr& model) { return state_of(daemon, model); }};
  seen.oldest.reserve(listing.oldest.size());
  for (LiveRequests::Summary& one : listing.oldest) seen.oldest.push_back(live_request(std::move(one)));
  seen.groups.reserve(listing.groups.size());
  for (auto& [oldest, count] : listing.groups)
    seen.groups.push_back({live_request(std::move(oldest)), count});
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase)
    seen.by_phase.emplace_back(phase_names.at(phase), listing.by_phase.at(phase));
  return {[seen = std::move(seen)](const AdminRequest&, const Sources& sources) mutable {
    seen.at = Clock::now();
    return admin::live_json(sources, seen);
  }};
}

AdminJob cluster_status(const AdminRequest& request) {
  const ClusterLink* cluster = request.daemon.cluster;
  return {[status = cluster == nullptr ? JsonValue(nullptr) : cluster->status_json()](
              const AdminRequest&, const Sources&) { return JsonValue::object({{"redis", status}}).text(); }};
}

std::string keys(const Sources& sources, std::string_view /*query*/) {
  return admin::keys_json(sources);
}

// The job itself puts the change in force, so that it holds even if its client has left.
template <auto change>
AdminJob change_keys(const AdminRequest& /*request*/) {
  return {[](const AdminRequest& request, const Sources& sources) {
    flush(request.daemon.ledger);
    std::string answer = change(sources, request.body);
    put_in_force(request.daemon, sources.ledger, sources.today());
    telemetry::Line(telemetry::Level::info, "the keys were changed through /admin")
        .add("user", request.caller.user);
    return answer;
  }};
}

constexpr std::array routes{AdminRoute{"GET", "/admin/overview", overview},
                            AdminRoute{"GET", "/admin/spend", from_ledger<admin::spend_json>},
                            AdminRoute{"GET", "/admin/report", report},
                            AdminRoute{"GET", "/admin/warming", from_ledger<admin::warming_json>},
                            AdminRoute{"GET", "/admin/budgets", budgets},
                            AdminRoute{"GET", "/admin/live", live},
                            AdminRoute{"GET", "/admin/cluster", cluster_status},
                            AdminRoute{"GET", "/admin/conversations", from_ledger<admin::conversations_json>},
                            AdminRoute{"GET", "/admin/conversations/ID", story},
                            AdminRoute{"GET", "/admin/requests", from_ledger<admin::requests_json>},
                            AdminRoute{"GET", "/admin/keys", from_ledger<keys>},
                            AdminRoute{"POST", "/admin/keys", change_keys<admin::create_key>},
                            AdminRoute{"POST", "/admin/keys/revoke", change_keys<admin::revoke_key>},
                            AdminRoute{"POST", "/admin/keys/rotate", change_keys<admin::rotate_key>},
                            AdminRoute{"POST", "/admin/keys/allow", change_keys<admin::allow_user>},
                            AdminRoute{"GET", "/admin/audit", from_ledger<admin::audit_json>},
                            AdminRoute{"GET", "/me/overview", overview},
                            AdminRoute{"GET", "/me/spend", from_ledger<admin::spend_json>},
                            AdminRoute{"GET", "/me/report", report},
                            AdminRoute{"GET", "/me/budgets", own_budgets},
                            AdminRoute{"GET", "/me/conversations", from_ledger<admin::conversations_json>},
                            AdminRoute{"GET", "/me/conversations/ID", story},
                            AdminRoute{"GET", "/me/requests", from_ledger<admin::requests_json>},
                            AdminRoute{"GET", "/me/keys", from_ledger<keys>},
                            AdminRoute{"POST", "/me/keys", change_keys<admin::create_own_key>},
                            AdminRoute{"POST", "/me/keys/revoke", change_keys<admin::revoke_own_key>},
                            AdminRoute{"GET", "/usage", usage},
                            AdminRoute{"GET", "/status", status_line}};

}  // namespace

void put_in_force(const DaemonState& daemon, store::LedgerClient& ledger, Day today) {
  flush(daemon.ledger);  // a refresh that read the keys before the change goes first
  daemon.access.apply(ledger.access(today));
}

std::optional<std::string> AdminRoute::match(std::string_view asked) const {
  constexpr std::string_view placeholder = "ID";
  if (!path.ends_with(placeholder)) return asked == path ? std::optional(std::string()) : std::nullopt;
  const std::string_view folder = path.substr(0, path.size() - placeholder.size());
  if (!asked.starts_with(folder)) return std::nullopt;
  return percent_decoded(asked.substr(folder.size()));
}

std::span<const AdminRoute> admin_routes() {
  return routes;
}

}  // namespace sluice::gateway
