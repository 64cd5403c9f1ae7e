#include "auditor.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::simulation {
namespace {

constexpr double rounding = 1e-6;

const Limits& limits_of(const limits::Scope& scope, const config::Config& in_force) {
  return *limits::limits_named(in_force, scope.name);
}

}  // namespace

void require(bool holds, std::string_view rule, std::string_view subject) {
  if (!holds) throw Violation(fmt::format("{} {}", rule, subject));
}

void Auditor::take(const std::vector<limits::Scope>& scopes, const config::Config& in_force, TimePoint now) {
  for (const limits::Scope& scope : scopes) {
    const Limits& limits = limits_of(scope, in_force);
    LedgerClient& ledger_client = ledger_client_[scope.name];
    ++ledger_client.slots;
    require(ledger_client.slots <= limits.concurrency.value_or(ledger_client.slots),
            "a concurrency is passed:", scope.name);
    if (!limits.rate) continue;
    refill(ledger_client, *limits.rate, now);
    require(++ledger_client.missing_requests <= static_cast<double>(*limits.burst) + rounding,
            "a rate is passed:", scope.name);
  }
}

void Auditor::reserve(const std::vector<limits::Scope>& scopes, Money worst, const config::Config& in_force,
                      Day today) {
  for (const limits::Scope& scope : scopes) {
    LedgerClient& ledger_client = books_on(scope.name, today);
    ledger_client.reserved += worst;
    const auto budget = limits_of(scope, in_force).daily_usd;
    require(!budget || ledger_client.spent + ledger_client.reserved <= *budget,
            "a budget is passed:", scope.name);
  }
}

void Auditor::free(const std::vector<limits::Scope>& scopes) {
  for (const limits::Scope& scope : scopes) --ledger_client_[scope.name].slots;
}

void Auditor::settle(const std::vector<limits::Scope>& scopes, Money worst, Money cost, Day today) {
  for (const limits::Scope& scope : scopes) {
    LedgerClient& ledger_client = books_on(scope.name, today);
    ledger_client.reserved = ledger_client.reserved - worst;
    ledger_client.spent += cost;
  }
}

bool Auditor::has_room(const limits::Scope& scope, const config::Config& in_force, limits::Moment now) {
  const Limits& limits = limits_of(scope, in_force);
  LedgerClient& ledger_client = books_on(scope.name, now.day);
  if (limits.rate) refill(ledger_client, *limits.rate, now.time);
  return (!limits.concurrency || ledger_client.slots < *limits.concurrency) &&
         (!limits.rate || ledger_client.missing_requests + 1 + rounding < static_cast<double>(*limits.burst));
}

bool Auditor::can_afford(const limits::Scope& scope, Money worst, const config::Config& in_force, Day today) {
  const auto budget = limits_of(scope, in_force).daily_usd;
  const LedgerClient& ledger_client = books_on(scope.name, today);
  return !budget || ledger_client.spent + ledger_client.reserved + worst <= *budget;
}

void Auditor::compare(limits::Admission& admission, Day today) {
  const auto reservations = admission.reservations();
  for (const auto& [scope, balance] : admission.all_balances(today)) {
    const LedgerClient& ledger_client = books_on(scope, today);
    const auto reserved = reservations.find(scope);
    require(balance.spent == ledger_client.spent.nanos(), "spend differs from the providers' bills:", scope);
    require(ledger_client.reserved == (reserved == reservations.end() ? Money() : reserved->second.money),
            "a reservation has leaked:", scope);
  }
}

std::map<std::string, limits::Spend> Auditor::restart(Day today) {
  std::map<std::string, limits::Spend> recorded;
  for (auto& [scope, ledger_client] : ledger_client_) {
    require(ledger_client.slots == 0, "a slot has leaked:", scope);
    ledger_client.missing_requests = 0;
    if (ledger_client.day == today)
      recorded[scope] = {.day = today, .today = ledger_client.spent, .this_month = ledger_client.spent};
  }
  return recorded;
}

Auditor::LedgerClient& Auditor::books_on(const std::string& scope, Day today) {
  LedgerClient& ledger_client = ledger_client_[scope];
  if (std::exchange(ledger_client.day, today) != today) ledger_client.spent = Money();
  return ledger_client;
}

void Auditor::refill(LedgerClient& ledger_client, const Rate& rate, TimePoint now) {
  const double earned = to_seconds(now - std::exchange(ledger_client.counted_at, now)) *
                        static_cast<double>(rate.count) / to_seconds(rate.period);
  ledger_client.missing_requests = std::max(0.0, ledger_client.missing_requests - earned);
}

}  // namespace sluice::simulation
