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
    Books& books = books_[scope.name];
    ++books.slots;
    require(books.slots <= limits.concurrency.value_or(books.slots), "a concurrency is passed:", scope.name);
    if (!limits.rate) continue;
    refill(books, *limits.rate, now);
    require(++books.missing_requests <= static_cast<double>(*limits.burst) + rounding,
            "a rate is passed:", scope.name);
  }
}

void Auditor::reserve(const std::vector<limits::Scope>& scopes, Money worst, const config::Config& in_force,
                      Day today) {
  for (const limits::Scope& scope : scopes) {
    Books& books = books_on(scope.name, today);
    books.reserved += worst;
    const auto budget = limits_of(scope, in_force).daily_usd;
    require(!budget || books.spent + books.reserved <= *budget, "a budget is passed:", scope.name);
  }
}

void Auditor::free(const std::vector<limits::Scope>& scopes) {
  for (const limits::Scope& scope : scopes) --books_[scope.name].slots;
}

void Auditor::settle(const std::vector<limits::Scope>& scopes, Money worst, Money cost, Day today) {
  for (const limits::Scope& scope : scopes) {
    Books& books = books_on(scope.name, today);
    books.reserved = books.reserved - worst;
    books.spent += cost;
  }
}

bool Auditor::has_room(const limits::Scope& scope, const config::Config& in_force, limits::Moment now) {
  const Limits& limits = limits_of(scope, in_force);
  Books& books = books_on(scope.name, now.day);
  if (limits.rate) refill(books, *limits.rate, now.time);
  return (!limits.concurrency || books.slots < *limits.concurrency) &&
         (!limits.rate || books.missing_requests + 1 + rounding < static_cast<double>(*limits.burst));
}

bool Auditor::can_afford(const limits::Scope& scope, Money worst, const config::Config& in_force, Day today) {
  const auto budget = limits_of(scope, in_force).daily_usd;
  const Books& books = books_on(scope.name, today);
  return !budget || books.spent + books.reserved + worst <= *budget;
}

void Auditor::compare(limits::Admission& admission, Day today) {
  const auto reservations = admission.reservations();
  for (const auto& [scope, balance] : admission.all_balances(today)) {
    const Books& books = books_on(scope, today);
    const auto reserved = reservations.find(scope);
    require(balance.spent == books.spent.nanos(), "spend differs from the providers' bills:", scope);
    require(books.reserved == (reserved == reservations.end() ? Money() : reserved->second.money),
            "a reservation has leaked:", scope);
  }
}

std::map<std::string, limits::Spend> Auditor::restart(Day today) {
  std::map<std::string, limits::Spend> recorded;
  for (auto& [scope, books] : books_) {
    require(books.slots == 0, "a slot has leaked:", scope);
    books.missing_requests = 0;
    if (books.day == today) recorded[scope] = {.day = today, .today = books.spent, .this_month = books.spent};
  }
  return recorded;
}

Auditor::Books& Auditor::books_on(const std::string& scope, Day today) {
  Books& books = books_[scope];
  if (std::exchange(books.day, today) != today) books.spent = Money();
  return books;
}

void Auditor::refill(Books& books, const Rate& rate, TimePoint now) {
  const double earned = to_seconds(now - std::exchange(books.counted_at, now)) *
                        static_cast<double>(rate.count) / to_seconds(rate.period);
  books.missing_requests = std::max(0.0, books.missing_requests - earned);
}

}  // namespace sluice::simulation
