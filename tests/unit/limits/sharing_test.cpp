#include "sluice/limits/sharing.hpp"

#include <gtest/gtest.h>

#include <list>

namespace sluice::limits {
namespace {

Money dollars(std::int64_t count) {
  return Money::from_nanos(count * Money::nanos_per_dollar);
}

// One node, with the test as the rest of its cluster.
class Shared : public testing::Test {
 protected:
  explicit Shared(bool adds_grants = true) : sharing(admission, {.node = 1, .adds_grants = adds_grants}) {
    sharing.link();
  }

  Claim& ask(std::string_view user = "u") {
    Claim& claim = claims.emplace_back();
    claim.user = user;
    claim.options = {{{{"model:m", &limits}}, {dollars(1), 100}}};
    admission.ask(claim, 1, now);
    return claim;
  }
  void rule(bool accepted, View view) {
    view.scope = "model:m";
    const auto proposals = sharing.take_proposals();
    ASSERT_EQ(proposals.size(), 1);
    sharing.rule(proposals[0].id, accepted, {&view, 1}, now);
  }
  void learn(View view) {
    view.scope = "model:m";
    sharing.learn({&view, 1}, now);
  }
  std::vector<Statement> statements() { return sharing.take_statements(100, now); }

  Moment now{TimePoint(1000h), parse_day("2026-11-29").value()};
  Limits limits;
  Admission admission{100};
  Sharing sharing;
  std::list<Claim> claims;
};

TEST_F(Shared, AProposalAsksOfTheOthersWhatThisNodeLeaves) {
  limits = {.rate = Rate{10, 1s}, .concurrency = 6, .daily_usd = dollars(5)};
  ask();
  EXPECT_EQ(ask().verdict(), Verdict::proposed);
  const auto [statement, conditions] = sharing.take_proposals().at(1).parts.at(0);
  EXPECT_EQ(statement.holding, (Holding{2, {dollars(2), 200}}));
  EXPECT_EQ(statement.drawn, (Debts{100ms}));
  EXPECT_EQ(conditions.most_slots, 4);
  EXPECT_EQ(conditions.most_request_debt, 900ms);
  EXPECT_EQ(conditions.most_committed[0], dollars(3).nanos());
  EXPECT_TRUE(statements().empty());
}

TEST_F(Shared, ARefusedRequestWaitsForNewsAndKeepsItsTurn) {
  limits = {.concurrency = 1};
  const Claim& first = ask("ann");
  const Claim& second = ask("bob");
  rule(false, {.others = {1}});
  EXPECT_EQ(first.verdict(), Verdict::waiting);
  EXPECT_EQ(admission.next_refill(), never);
  EXPECT_EQ(statements().at(0).holding, (Holding{.first_waiters = {first.turn()}}));

  learn({.others = {.first_waiters = {first.turn() - 1}}});
  EXPECT_EQ(first.verdict(), Verdict::waiting);
  learn({.others = {.first_waiters = {first.turn() + 1}}});
  rule(true, {});
  EXPECT_EQ(first.verdict(), Verdict::granted);
  EXPECT_EQ(second.verdict(), Verdict::waiting);
}

TEST_F(Shared, AViewThatMayBeOldHoldsNobodyBack) {
  limits = {.concurrency = 1};
  learn({.others = {1}});
  EXPECT_EQ(ask().verdict(), Verdict::proposed);
}

TEST_F(Shared, ARequestThatLeavesBeforeItsRulingIsTakenBack) {
  limits = {.concurrency = 1};
  admission.leave(ask(), now);
  rule(true, {});
  EXPECT_EQ(statements().at(0).holding, Holding{});
}

TEST_F(Shared, ARefusalByABucketIsAWaitOnItsTimer) {
  limits = {.rate = Rate{1, 1s}};
  const Claim& claim = ask();
  rule(false, {.debts = {400ms}});
  EXPECT_EQ(admission.next_refill(), now.time + 400ms);
  now.time += 400ms;
  admission.advance(now);
  EXPECT_EQ(claim.verdict(), Verdict::proposed);
}

TEST_F(Shared, ADebtAtAnotherPaceIsTheSameNumberOfRequests) {
  limits = {.rate = Rate{1, 1s}};
  ask();
  rule(false, {.debts = {60s}, .paces = {60e9}});
  EXPECT_EQ(admission.next_refill(), now.time + 1s);
}

TEST_F(Shared, OthersTotalsNeverFallAndRenewWithTheDayAndTheMonth) {
  learn({.spends = {{2, {now.day, dollars(3), dollars(7)}}}});
  learn({.spends = {{2, {now.day, dollars(1), dollars(5)}}, {3, {now.day, dollars(1), dollars(1)}}}});
  const auto spent_after = [&](int days) {
    const Spend spend = admission.tab_of("model:m", now.day + std::chrono::days(days)).spend;
    return std::pair(spend.today, spend.this_month);
  };
  EXPECT_EQ(spent_after(0), std::pair(dollars(4), dollars(8)));
  EXPECT_EQ(spent_after(1), std::pair(Money(), dollars(8)));
  EXPECT_EQ(spent_after(2), std::pair(Money(), Money()));
}

TEST_F(Shared, SpendThatItsLedgerLostIsTakenFromTheCluster) {
  limits = {.daily_usd = dollars(10)};
  learn({.spends = {{1, {now.day, dollars(3), dollars(3)}}}});
  Claim& claim = ask();
  rule(true, {});
  admission.settle(claim, {dollars(1)}, now);
  EXPECT_EQ(statements().at(0).spend.today, dollars(4));
}

TEST_F(Shared, OpenProposalsAreDecidedOnItsShareWhenItLosesTouch) {
  limits = {.concurrency = 5};
  for (int i = 0; i < 3; ++i) ask();
  sharing.go_alone(2, now);
  std::vector<Verdict> verdicts;
  for (const Claim& claim : claims) verdicts.push_back(claim.verdict());
  EXPECT_EQ(verdicts, (std::vector{Verdict::granted, Verdict::granted, Verdict::waiting}));
  sharing.link();
  EXPECT_EQ(statements().at(0).holding.slots, 2);
  sharing.rejoin(now);
  EXPECT_EQ(claims.back().verdict(), Verdict::proposed);
}

class SharedWithOneLedger : public Shared {
 protected:
  SharedWithOneLedger() : Shared(false) {}
};

TEST_F(SharedWithOneLedger, AGrantThatEveryNodeKnowsCountsOnce) {
  admission.set_granted("model:m", dollars(5), dollars(5), now);
  learn({.spends = {{2, {now.day, dollars(1), dollars(1), 0, dollars(5), dollars(5)}}}});
  EXPECT_EQ(admission.tab_of("model:m", now.day).spend.granted_today, dollars(5));
}

}  // namespace
}  // namespace sluice::limits
