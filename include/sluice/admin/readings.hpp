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
  limits::IssuedLimits issued;
  std::string actor;                     // for the audit log
  std::optional<std::string> only_user;  // set for a person who sees only what is their own

  store::Author author() const { return {now, actor}; }
  Day today() const { return config.calendar.day_of(now); }
};

// `caller_key` has no name if it stands for somebody who has signed in.
std::string overview_json(const Sources& sources, const config::Key* caller_key,
                          const std::optional<std::string>& ledger_error);

// From the parameters of /admin/report.
ReportTerms report_terms(std::string_view query);
std::string spend_json(const Sources& sources, std::string_view query);
// What `keep_warm: auto` would have saved in the last days.
std::string warming_json(const Sources& sources, std::string_view query);
std::string requests_json(const Sources& sources, std::string_view query);
std::string conversations_json(const Sources& sources, std::string_view query);
std::string story_json(const Sources& sources, const std::string& id, std::string_view query);
std::string audit_json(const Sources& sources, std::string_view query);

// Lists the budgets of `active_totals`, and the configured budgets that are still unused.
std::string budgets_json(const Sources& sources, std::vector<limits::AccountTotals> active_totals);

using TotalsLookup = std::function<limits::AccountTotals(const std::string& scope)>;
// Only the usage and budgets that belong to the key and to the user that it acts for.
std::string usage_json(const Sources& sources, const config::Key* key, const Caller& caller,
                       std::optional<WallTime> expires, const TotalsLookup& totals_of);
// One line on a conversation of the caller's, and on its budget.
std::string status_json(const Sources& sources, std::string_view query, const config::Key* key,
                        const Caller& caller, const TotalsLookup& totals_of);

// The budgets of a person who has signed in: their own, their team's and their keys'.
std::string own_budgets_json(const Sources& sources, const Caller& caller, const TotalsLookup& totals_of);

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

struct LiveGroup {
  LiveRequest oldest;
  std::int64_t count = 0;
};

struct ModelState {
  routing::Standing standing;
  std::vector<limits::Gauge> gauges;
};

struct Live {
  TimePoint at;
  std::vector<LiveRequest> oldest;
  std::vector<LiveGroup> groups;
  std::vector<std::pair<std::string_view, std::int64_t>> by_phase;
  std::size_t total = 0;
  std::function<ModelState(const config::ModelPtr&)> state_of;
};

std::string live_json(const Sources& sources, const Live& live);

}  // namespace sluice::admin
