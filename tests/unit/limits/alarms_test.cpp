#include "sluice/limits/alarms.hpp"

#include <gtest/gtest.h>

namespace sluice::limits {
namespace {

const TimePoint start = TimePoint() + 1000h;
const Day today = parse_day("2026-11-30").value();

Alarm budget_at(std::int64_t spent, Day day = today, const std::string& scope = "user:ann") {
  return budget_alarm(scope, {BudgetKind::daily_tokens, 100, spent}, day).value();
}

TEST(Alarms, EachStageOfABudgetIsReportedOnceInItsPeriod) {
  AlarmFilter filter;
  EXPECT_FALSE(budget_alarm("user:ann", {BudgetKind::daily_tokens, 100, 79}, today));
  EXPECT_TRUE(filter.admits(budget_at(80), start));
  EXPECT_FALSE(filter.admits(budget_at(99), start + 5h));
  EXPECT_TRUE(filter.admits(budget_at(100), start + 6h));
  EXPECT_TRUE(filter.admits(budget_at(80, today + std::chrono::days(1)), start + 7h));
}

TEST(Alarms, AFloodIsHeldBackAndSilencesNoOtherTopic) {
  AlarmFilter filter;
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(filter.admits(budget_at(100, today, "workspace:" + std::to_string(i)), start), i < 10);
  EXPECT_TRUE(filter.admits({Alarm::Topic::provider, "key", "", 1h}, start));
  EXPECT_TRUE(filter.admits(budget_at(100, today, "workspace:19"), start + 30s));
}

TEST(Alarms, AModelIsDownOnlyAfterMinutesAndThenOnceAnHour) {
  const config::Model model{.name = "m", .provider = std::make_shared<config::Provider>()};
  const auto down_for = [&](std::optional<Duration> time) {
    return provider_error_alarm(model, {}, time, {});
  };
  EXPECT_FALSE(down_for(std::nullopt));
  EXPECT_FALSE(down_for(179s));
  AlarmFilter filter;
  EXPECT_TRUE(filter.admits(down_for(3min).value(), start));
  EXPECT_FALSE(filter.admits(down_for(62min).value(), start + 59min));
  EXPECT_TRUE(filter.admits(down_for(63min).value(), start + 1h));
}

}  // namespace
}  // namespace sluice::limits
