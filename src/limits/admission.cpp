#include "sluice/limits/admission.hpp"

#include <algorithm>

#include "account.hpp"

namespace sluice::limits {
namespace {

std::vector<Balance> balances_for(const Claim& claim, const Scope& scope, Account& account, Day day) {
  account.spend.move_to(day);
  const bool overdraws =
      claim.on_overdraft && scope.allowance != nullptr && !scope.allowance->over_budget.empty();
  return balances(account.limits, account.spend,
                  overdraws ? std::optional(Overdraft{scope.allowance->over_budget_usd}) : std::nullopt);
}

}  // namespace

Admission::Admission(std::size_t most_waiting) : most_waiting_(most_waiting) {}

Admission::~Admission() = default;

void Admission::ask(Claim& claim, std::size_t accepted, Moment now) {
  advance(now);
  if (claim.verdict_ == Verdict::none) {
    open_accounts(claim, now);
  } else if (claim.verdict_ != Verdict::waiting) {
    return;
  }
  claim.accepted_ = std::min(accepted, claim.options.size());
  consider(claim, now, true);
  serve_queues(now);
}

bool Admission::is_over_budget(Claim& claim, Moment now) {
  open_accounts(claim, now);
  const bool falls_short = find_shortfall(claim, 0, now);
  withdraw(claim, now);
  return falls_short;
}

void Admission::open_accounts(Claim& claim, Moment now) {
  if (claim.arrival_ == 0) {
    claim.arrival_ = ++arrivals_;
    claim.caller_uses_ = open_accounts(claim.caller, claim.generation, now);
  }
  for (const Option& option : claim.options) {
    claim.option_uses_.push_back(open_accounts(option.scopes, claim.generation, now));
  }
}

void Admission::consider(Claim& claim, Moment now, bool is_newcomer) {
  std::vector<Gate*> closed;
  for (std::size_t option = 0; option < claim.accepted_; ++option) {
    if (find_shortfall(claim, option, now)) {
      decide(claim, Verdict::over_budget, option);
      return;
    }
    Gate* gate = first_closed_gate(claim, option, now, is_newcomer);
    if (gate == nullptr) {
      grant(claim, option, now);
      decide(claim, Verdict::granted, option);
      return;
    }
    if (std::ranges::count(closed, gate) == 0) closed.push_back(gate);
  }
  if (claim.verdict_ != Verdict::waiting) {
    if (waiting_ >= most_waiting_) {
      claim.verdict_ = Verdict::queue_full;
      return;
    }
    ++waiting_;
    claim.verdict_ = Verdict::waiting;
  }
  queue_at(claim, std::move(closed));
}

bool Admission::find_shortfall(Claim& claim, std::size_t option, Moment now) {
  for (const auto* uses : {&claim.caller_uses_, &claim.option_uses_[option]}) {
    for (const auto& [scope, account] : *uses) {
      for (const Balance& balance : balances_for(claim, *scope, *account, now.day)) {
        const std::int64_t needed = balance.share_of(claim.options[option].worst_case);
        if (needed <= balance.left()) continue;
        claim.shortfall_ = {*scope, balance, needed};
        return true;
      }
    }
  }
  return false;
}

// A newcomer may not pass a queue, even if it would fit: small requests would starve a large one.
Gate* Admission::first_closed_gate(const Claim& claim, std::size_t option, Moment now, bool is_newcomer) {
  const Charge& worst = claim.options[option].worst_case;
  const auto is_closed = [&](const Claim::Use& use, const Gate& gate) {
    if (is_newcomer && gate.queue) return true;
    if (gate.kind != GateKind::budget) return use.account->opens_at(gate.kind, claim.input) > now.time;
    return std::ranges::any_of(
        balances_for(claim, *use.scope, *use.account, now.day), [&](const Balance& balance) {
          const std::int64_t needed = balance.share_of(worst);
          return needed > 0 && needed > balance.left() - balance.share_of(use.account->reserved);
        });
  };
  for (const auto* uses : {&claim.caller_uses_, &claim.option_uses_[option]}) {
    const bool only_budget = uses == &claim.caller_uses_ && claim.holds_caller_;
    for (const Claim::Use& use : *uses) {
      for (Gate& gate : use.account->gates) {
        if ((!only_budget || gate.kind == GateKind::budget) && is_closed(use, gate)) return &gate;
      }
    }
  }
  return nullptr;
}

void Admission::grant(Claim& claim, std::size_t option, Moment now) {
  claim.caller_is_new_ = !std::exchange(claim.holds_caller_, true);
  for (const auto* uses : {&claim.caller_uses_, &claim.option_uses_[option]}) {
    for (const auto& [scope, account] : *uses) {
      account->reserve(claim.options[option].worst_case);
      if (uses == &claim.caller_uses_ && !claim.caller_is_new_) continue;
      ++account->in_flight;
      account->take_request(1, now.time);
      account->take_tokens(claim.input, now.time);
    }
  }
}

void Admission::decide(Claim& claim, Verdict verdict, std::size_t option) {
  const bool was_waiting = std::exchange(claim.verdict_, verdict) == Verdict::waiting;
  claim.option_ = option;
  if (!was_waiting) return;
  --waiting_;
  queue_at(claim, {});
  if (verdict != Verdict::none && claim.on_verdict) claim.on_verdict();
}

void Admission::queue_at(Claim& claim, std::vector<Gate*> gates) {
  for (Gate* gate : claim.queued_at_) {
    if (std::ranges::count(gates, gate) > 0) continue;
    gate->queue->remove(claim, claim.verdict_ == Verdict::granted);
    if (gate->queue->empty()) {
      gate->queue.reset();
      schedule(*gate, never);
    }
    stir(*gate);
  }
  for (Gate* gate : gates) {
    if (std::ranges::count(claim.queued_at_, gate) > 0) continue;
    if (!gate->queue) gate->queue = std::make_unique<FairQueue>();
    gate->queue->add(claim);
    stir(*gate);
  }
  claim.queued_at_ = std::move(gates);
}

Obstacle Admission::obstacle(const Claim& waiting) {
  const Gate& gate = *waiting.queued_at_.at(0);
  return gate.account.describe(gate.kind, waiting.input);
}

void Admission::settle(Claim& claim, const Charge& used, Moment now) {
  release(claim, used, now);
}

void Admission::withdraw(Claim& claim, Moment now) {
  release(claim, std::nullopt, now);
}

// With nothing `used`, the grant is undone as if it had never been made.
void Admission::release(Claim& claim, const std::optional<Charge>& used, Moment now) {
  if (claim.verdict_ == Verdict::granted) {
    // `took` says whether this grant drew on the account's buckets, or only reserved.
    const auto put_back = [&](const Claim::Use& use, bool took) {
      Account& account = *use.account;
      account.unreserve(claim.options[claim.option_].worst_case);
      account.spend.move_to(now.day);
      if (use.scope->limits->has_budget()) account.spend.add(used.value_or(Charge{}));
      account.take_tokens(used.value_or(Charge{}).tokens - (took ? claim.input : 0), now.time);
      if (took && !used) account.take_request(-1, now.time);
      for (Gate& gate : account.gates) stir(gate);
    };
    for (const Claim::Use& use : claim.caller_uses_) {
      put_back(use, claim.caller_is_new_);
      if (claim.caller_is_new_ && !used) --use.account->in_flight;
    }
    for (const Claim::Use& use : claim.option_uses_[claim.option_]) {
      put_back(use, true);
      --use.account->in_flight;
    }
    if (claim.caller_is_new_ && !used) claim.holds_caller_ = false;
  }
  decide(claim, Verdict::none, 0);
  serve_queues(now);
  for (const auto& uses : std::exchange(claim.option_uses_, {})) {
    for (const Claim::Use& use : uses) --use.account->claims;
  }
}

void Admission::leave(Claim& claim, Moment now) {
  withdraw(claim, now);
  for (const auto& [scope, account] : std::exchange(claim.caller_uses_, {})) {
    --account->claims;
    if (claim.holds_caller_) --account->in_flight;
    stir(account->gate(GateKind::slots));
  }
  claim.holds_caller_ = false;
  serve_queues(now);
}

void Admission::advance(Moment now) {
  while (next_refill() <= now.time) {
    Gate& gate = *refills_.begin()->second;
    schedule(gate, never);
    stir(gate);
  }
  serve_queues(now);
}

void Admission::stir(Gate& gate) {
  if (gate.queue && !std::exchange(gate.stirred, true)) stirred_.push_back(&gate);
}

void Admission::serve_queues(Moment now) {
  while (!stirred_.empty()) {
    // Where a release opens several gates, the request that has waited longest goes first.
    const auto next = std::ranges::min_element(stirred_, {}, [](const Gate* gate) {
      return gate->queue ? std::pair(gate->queue->front().low_priority, gate->queue->front().arrival())
                         : std::pair(false, std::uint64_t{0});
    });
    Gate& gate = **next;
    stirred_.erase(next);
    gate.stirred = false;
    if (!gate.queue) continue;
    // If it leaves this queue, that stirs the gate again for the one behind it.
    Claim& first = gate.queue->front();
    consider(first, now, false);
    if (gate.queue && !gate.stirred) schedule(gate, gate.account.opens_at(gate.kind, first.input));
  }
}

void Admission::schedule(Gate& gate, TimePoint refill) {
  if (refill == gate.refill) return;
  refills_.erase({gate.refill, &gate});
  gate.refill = refill;
  if (refill != never) refills_.emplace(refill, &gate);
}

}  // namespace sluice::limits
