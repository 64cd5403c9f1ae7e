#include "routes.hpp"

#include <future>

#include "../refresh.hpp"
#include "sluice/admin/keys.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using admin::Sources;
using limits::Admission;
using limits::Moment;

constexpr std::size_t most_sightings = 1000;
constexpr Duration longest_flush = 500ms;

// So that a reading has every request that was answered before it. A ledger in trouble is read as it is.
void flush(store::Ledger& ledger) {
  const auto stored = std::make_shared<std::promise<void>>();
  const std::future<void> done = stored->get_future();
  if (ledger.refresh([stored](const store::Access&) { stored->set_value(); })) done.wait_for(longest_flush);
}

Assignment overview(const Inquiry& /*inquiry*/) {
  return {[](const Inquiry& inquiry, const Sources& sources) {
    if (!sources.ledger.has_traffic()) flush(inquiry.services.ledger);
    return admin::overview_json(sources, inquiry.key, inquiry.services.ledger.error());
  }};
}

template <auto read>
Assignment from_ledger(const Inquiry& /*inquiry*/) {
  return {[](const Inquiry& inquiry, const Sources& sources) {
    flush(inquiry.services.ledger);
    return read(sources, inquiry.query);
  }};
}

Assignment report(const Inquiry& asked) {
  const auto plan =
      admin::plan_report(asked.snapshot->config(), admin::report_terms(asked.query), WallClock::now());
  const auto write = [plan](const Inquiry& inquiry, const Sources& sources) {
    flush(inquiry.services.ledger);
    return admin::report_text(sources.ledger, sources.config.calendar, plan);
  };
  return {write,
          plan.style.format == admin::ReportFormat::csv ? "text/csv; charset=utf-8" : "application/json"};
}

Assignment budgets(const Inquiry& inquiry) {
  std::vector<limits::AccountTotals> tabs;
  inquiry.services.admitter.with(
      [&](Admission& admission, Moment now) { tabs = admission.active_totals(now.day); });
  return {[tabs = std::move(tabs)](const Inquiry&, const Sources& sources) mutable {
    return admin::budgets_json(sources, std::move(tabs));
  }};
}

Assignment usage(const Inquiry& /*inquiry*/) {
  return {[](const Inquiry& inquiry, const Sources& sources) {
    flush(inquiry.services.ledger);
    return admin::usage_json(sources, inquiry.key, inquiry.user, [&](const std::string& scope) {
      limits::AccountTotals tab;
      inquiry.services.admitter.with(
          [&](Admission& admission, Moment now) { tab = admission.totals_of(scope, now.day); });
      return tab;
    });
  }};
}

admin::ModelState state_of(Services& services, const config::ModelPtr& model) {
  admin::ModelState state{services.health.view({model}).standings.front()};
  for (const limits::Scope& scope : limits::scopes_of(*model)) {
    services.admitter.with([&](Admission& admission, Moment now) {
      std::ranges::move(admission.gauges_of(scope, now.time), std::back_inserter(state.gauges));
    });
  }
  return state;
}

Assignment live(const Inquiry& inquiry) {
  constexpr std::array<std::string_view, 4> phase_names{"queued", "sleeping", "calling", "answering"};
  Services& services = inquiry.services;
  Traffic::Look look = services.traffic.look(services.admitter, most_sightings);
  admin::Live seen{.total = look.total, .state_of = [&services](const config::ModelPtr& model) {
                     return state_of(services, model);
                   }};
  seen.oldest.reserve(look.oldest.size());
  for (Traffic::Sighting& one : look.oldest) {
    seen.oldest.push_back({std::move(one.id), one.age, std::move(one.caller), std::move(one.route),
                           std::move(one.model), phase_names.at(static_cast<std::size_t>(one.phase)),
                           one.phase < Traffic::Phase::calling, std::move(one.blocking_limit)});
  }
  return {[seen = std::move(seen)](const Inquiry&, const Sources& sources) mutable {
    seen.at = Clock::now();
    return admin::live_json(sources, seen);
  }};
}

Assignment cluster_status(const Inquiry& inquiry) {
  const ClusterLink* cluster = inquiry.services.cluster.get();
  return {[status = cluster == nullptr ? "null" : cluster->status_json()](const Inquiry&, const Sources&) {
    return R"({"redis":)" + status + '}';
  }};
}

Assignment keys(const Inquiry& /*inquiry*/) {
  return {[](const Inquiry&, const Sources& sources) { return admin::keys_json(sources); }};
}

// The job itself puts the change in force, so that it holds even if its client has left.
template <auto change>
Assignment change_keys(const Inquiry& /*inquiry*/) {
  return {[](const Inquiry& inquiry, const Sources& sources) {
    std::string answer = change(sources, inquiry.body);
    flush(inquiry.services.ledger);  // a refresh that read the keys before the change goes first
    apply_access(inquiry.services, sources.ledger.access(sources.today()));
    telemetry::Line(telemetry::Level::info, "the keys were changed through /admin").add("user", inquiry.user);
    return answer;
  }};
}

constexpr std::array routes{AdminRoute{"GET", "/admin/overview", overview},
                            AdminRoute{"GET", "/admin/spend", from_ledger<admin::spend_json>},
                            AdminRoute{"GET", "/admin/report", report},
                            AdminRoute{"GET", "/admin/budgets", budgets},
                            AdminRoute{"GET", "/admin/live", live},
                            AdminRoute{"GET", "/admin/cluster", cluster_status},
                            AdminRoute{"GET", "/admin/requests", from_ledger<admin::requests_json>},
                            AdminRoute{"GET", "/admin/keys", keys},
                            AdminRoute{"POST", "/admin/keys", change_keys<admin::create_key>},
                            AdminRoute{"POST", "/admin/keys/revoke", change_keys<admin::revoke_key>},
                            AdminRoute{"GET", "/usage", usage}};

}  // namespace

std::span<const AdminRoute> admin_routes() {
  return routes;
}

}  // namespace sluice::gateway
