#pragma once

#include <functional>

#include "sluice/admin/report.hpp"
#include "sluice/limits/admission.hpp"
#include "sluice/routing/fallback.hpp"

// The response bodies that docs/admin.md describes. They wait for SQLite, so no event loop may call them. A
// `query` is the URL's query string. An invalid one throws BadInput.
namespace sluice::admin {

struct Sources {
  const config::Config& config;
  store::LedgerClient& ledger;
  WallTime now;

  Day today() const { return config.calendar.day_of(now); }
};

std::string overview_json(const Sources& sources, const config::Key* caller_key,
                          const std::optional<std::string>& ledger_error);

// From the parameters of /admin/report.
ReportTerms report_terms(std::string_view query);
std::string spend_json(const Sources& sources, std::string_view query);
std::string requests_json(const Sources& sources, std::string_view query);

// Lists the budgets of `active_totals`, and the configured budgets that are still unused.
std::string budgets_json(const Sources& sources, std::vector<limits::AccountTotals> active_totals);

using TotalsLookup = std::function<limits::AccountTotals(const std::string& scope)>;
// Only the usage and budgets that belong to the key. `user` is the user that the key acts for.
std::string usage_json(const Sources& sources, const config::Key* key, const std::string& user,
                       const TotalsLookup& totals_of);

struct LiveRequest {
  std::string id;
  Duration age{};
  Caller caller;
  std::string route;
  std::string model;
  std::string_view phase;
  bool is_waiting = false;
  std::optional<limits::BlockingLimit> blocking_limit;
};

struct ModelState {
  routing::Standing standing;
  std::vector<limits::Gauge> gauges;
};

struct Live {
  TimePoint at;
  std::vector<LiveRequest> oldest;
  std::size_t total = 0;
  std::function<ModelState(const config::ModelPtr&)> state_of;
};

std::string live_json(const Sources& sources, const Live& live);

}  // namespace sluice::admin
