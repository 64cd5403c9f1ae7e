#include "sluice/savings/warming_policy.hpp"

#include <gtest/gtest.h>

namespace sluice::savings {
namespace {

constexpr Tokens large_prompt = 100'000;

class AutoWarming : public testing::Test {
 protected:
  static WarmingTerms terms_with(double read) {
    const auto rate = [](double factor) {
      return Money::from_nanos(static_cast<std::int64_t>(factor * 4e9));
    };
    return {{config::KeepWarm::Mode::automatic},
            5min,
            Rates{rate(1), rate(read), rate(1.25), rate(2), rate(5)},
            true,
            true};
  }

  // Conversations of twenty turns, one after another, with this pause after every fourth.
  void live_through(int conversations, Duration pause) {
    for (int i = 0; i < conversations; ++i) {
      ++thread;
      for (int turn = 0; turn < 20; ++turn) {
        const bool awaits_tool = turn % 4 != 3;
        policy.note(5min, {thread, now, large_prompt, turn == 0 ? 0 : large_prompt, awaits_tool, true}, now);
        now += awaits_tool ? 10s : pause;
      }
      now += 1h;
    }
  }

  int refreshes(const WarmingTerms& terms, Tokens cached = large_prompt, Tokens uncached = 0) {
    IdlePrompt prompt{{now, now, 5min}, cached, uncached};
    int count = 0;
    for (; policy.is_worth_refreshing(terms, prompt, prompt.refresh_due()); ++count)
      prompt.entry.last_used = prompt.refresh_due();
    now += 24h;
    return count;
  }

  WarmingPolicy policy;
  TimePoint now{1h};
  std::uint64_t thread = 0;
};

TEST_F(AutoWarming, AtFirstPricesAndSizeDecide) {
  const int usual = refreshes(terms_with(0.1));
  EXPECT_GE(usual, 3);
  EXPECT_GT(refreshes(terms_with(0.05)), usual);
  EXPECT_EQ(refreshes(terms_with(0.5)), 0);
  EXPECT_EQ(refreshes(terms_with(0.1), 50), 0);
  EXPECT_EQ(refreshes(terms_with(0.1), 2000, large_prompt), 0);
  EXPECT_FALSE(policy.buys_long(terms_with(0.1), now));
}

TEST_F(AutoWarming, AFixedTimeIsCoveredUnlessARefreshCostsMoreThanAMiss) {
  WarmingTerms terms = terms_with(0.1);
  terms.setting = {config::KeepWarm::Mode::fixed, 30min};
  EXPECT_EQ(refreshes(terms), 7);
  EXPECT_EQ(refreshes(terms, 2000, large_prompt), 0);
}

TEST_F(AutoWarming, WithNoPausesItLearnsToSpendNothing) {
  live_through(60, 20s);
  WarmingTerms terms = terms_with(0.05);
  EXPECT_EQ(refreshes(terms), 0);
  terms.can_refresh = false;
  EXPECT_FALSE(policy.buys_long(terms, now));
}

TEST_F(AutoWarming, ItRefreshesThroughTheUsualPauseAndNoFurther) {
  live_through(100, 15min);
  EXPECT_EQ(refreshes(terms_with(0.1)), 3);
}

TEST_F(AutoWarming, LongPausesGetTheLongerLifetime) {
  live_through(40, 45min);
  EXPECT_TRUE(policy.buys_long(terms_with(0.1), now));
}

TEST_F(AutoWarming, ManyOpenPausesAreNotTakenForEndedConversations) {
  for (std::uint64_t i = 0; i < 500; ++i) policy.note(5min, {i, now, large_prompt, 0, false, true}, now);
  const IdlePrompt prompt{{now, now, 5min}, large_prompt};
  EXPECT_TRUE(policy.is_worth_refreshing(terms_with(0.1), prompt, prompt.refresh_due()));
}

}  // namespace
}  // namespace sluice::savings
