#include "team.hpp"

#include <fmt/format.h>

#include <set>

#include "auditor.hpp"
#include "sluice/limits/health.hpp"
#include "sluice/limits/pricing.hpp"
#include "sluice/routing/plan.hpp"
#include "unit/config/loaded.hpp"
#include "weather.hpp"

namespace sluice::simulation {
namespace {

using limits::Verdict;
using routing::Fallback;
using ConfigPtr = std::shared_ptr<const config::Config>;

constexpr TimePoint dawn{24h};
constexpr Duration longest_request = 10min;

ConfigPtr config_with(std::uint64_t slots, std::uint64_t dollars) {
  return std::make_shared<const config::Config>(test::loaded(fmt::format(R"(
providers:
  p: {{base_url: p.example, api_key: [key-one, key-two], limits: {{rate: 2/s, burst: 6}}}}
  q: {{base_url: q.example, limits: {{daily_usd: {1}}}}}
models:
  large: {{provider: p, price: {{input: 3, output: 15}}, limits: {{concurrency: {0}}}}}
  middle: {{provider: q, price: {{input: 2, output: 8}}, limits: {{rate: 20/min, burst: 3}}}}
  small: {{provider: p, price: {{input: 0.3, output: 2.5}}, limits: {{concurrency: 5}}}}
routes:
  - {{name: plan, match: {{model: auto, task: plan}}, chain: [large, middle], limits: {{concurrency: 6}}}}
  - {{name: work, match: {{model: auto}}, chain: [middle, large, small]}}
workspaces: {{"*": {{limits: {{concurrency: {0}}}}}}}
users: {{"*": {{limits: {{rate: 30/min, burst: 10, daily_usd: {1}}}}}}}
)",
                                                                         slots, dollars)));
}

// One request, taken through the steps that the gateway takes.
struct Flight {
  enum class Phase : std::uint8_t { sleeping, queued, calling };

  std::uint64_t id = 0;
  ConfigPtr config;
  Caller caller;
  dialect::RequestSummary request;
  routing::Plan plan;
  std::optional<Fallback> fallback;
  limits::Claim claim;
  bool holds_caller = false;

  Phase phase = Phase::sleeping;
  std::uint64_t alarm = 0;  // only the latest one rings
  TimePoint arrived;
  Duration waited{};
  TimePoint waiting_since;
  Fallback::Try step;
  std::size_t accepted = 0;
  limits::Health::Permit pass;

  std::size_t position() const { return step.models[claim.option()]; }
  const config::Model& model() const { return *plan.chain[position()]; }
  const limits::Option& option() const { return claim.options[claim.option()]; }
  std::span<const limits::Option> accepted_options() const {
    return std::span(claim.options).first(accepted);
  }
  Duration wait_left() const { return std::max(Duration::zero(), plan.policy->max_wait - waited); }
  TimePoint gives_up_at() const { return std::min(waiting_since + wait_left(), fallback->last_start()); }
};

class Simulation {
 public:
  explicit Simulation(const Team& team) : team_(team), dice_(team.seed) { restart(); }

  Tally run() {
    plan_next_task();
    plan_next_midnight();
    while (!events_.empty()) {
      if (admission_->next_refill() <= events_.begin()->first) {
        now_ = std::max(now_, admission_->next_refill());
        admission_->advance(moment());
      } else {
        auto event = events_.extract(events_.begin());
        now_ = event.key();
        event.mapped()();
      }
      hear_verdicts();
      audit();
    }
    require(flights_.empty() && tally_["ended"] == tally_["arrived"], "not every request ended once");
    restart();
    return tally_;
  }

 private:
  limits::Moment moment() const {
    return {now_, Day(std::chrono::floor<std::chrono::days>(now_ - TimePoint()))};
  }
  bool is_open() const { return now_ < dawn + std::chrono::days(team_.days); }

  // A task is a burst of requests, as from an agent and its subagents.
  void plan_next_task() {
    if (!is_open()) return;
    constexpr std::int64_t tasks_a_day = 6;
    events_.emplace(
        now_ + dice_.up_to(Duration(48h) / (tasks_a_day * static_cast<std::int64_t>(team_.people))), [this] {
          for (std::uint64_t at_once = 1 + dice_.below(3); at_once > 0; --at_once) {
            const Caller caller{.user = fmt::format("user-{}", dice_.below(team_.people)),
                                .workspace = fmt::format("workspace-{}", dice_.below(5)),
                                .task = dice_.one_in(3) ? "plan" : "edit"};
            for (std::uint64_t count = dice_.below(20); count > 0; --count)
              events_.emplace(now_ + dice_.up_to(45s), [this, caller] { arrive(caller); });
          }
          if (dice_.one_in(12)) events_.emplace(now_ + dice_.up_to(45s), [this] { upset(); });
          plan_next_task();
        });
  }

  // So that requests are under way at midnight.
  void plan_next_midnight() {
    const TimePoint midnight = TimePoint((moment().day + std::chrono::days(1)).time_since_epoch());
    events_.emplace(midnight - 10s, [this] {
      // This user's accounts hear of the new day only when a call ends.
      events_.emplace(now_ + 10s - 1ms,
                      [this] { arrive({.user = "night-owl", .workspace = "late", .task = "plan"}); });
      for (int count = 0; count < 12; ++count)
        arrive({.user = "user-0", .workspace = "nightly", .task = "edit"});
      events_.emplace(now_ + 1min, [this] {
        ++tally_["midnight"];
        if (is_open()) plan_next_midnight();
      });
    });
  }

  void upset() {
    if (dice_.one_in(3)) {
      ++tally_["restart"];
      restart();
      return;
    }
    ++tally_["reload"];
    config_ = config_with(2 + dice_.below(5), 3 + dice_.below(8));
    admission_->reconfigure(*config_, ++generation_, moment());
  }

  void restart() {
    while (!flights_.empty()) {
      leave(*flights_.rbegin()->second, "interrupted");
      hear_verdicts();
    }
    require(!admission_ || (admission_->waiting() == 0 && admission_->reservations().empty()),
            "something outlives its request");
    admission_ = std::make_unique<limits::Admission>(10'000);
    health_ = std::make_unique<limits::Health>();
    for (const auto& [scope, spend] : auditor_.restart(moment().day)) admission_->restore(scope, spend);
    admission_->reconfigure(*config_, generation_, moment());
  }

  void arrive(const Caller& caller) {
    const auto id = static_cast<std::uint64_t>(++tally_["arrived"]);
    Flight& flight = *(flights_[id] = std::make_unique<Flight>());
    flight.id = id;
    flight.config = config_;
    flight.caller = caller;
    flight.arrived = now_;
    flight.request = {.output_cap = 500 + dice_.below(8000),
                      .estimated_input = static_cast<Tokens>(dice_.below(90'000))};
    flight.plan = *routing::make_plan(*config_, {"auto", flight.caller, {}});
    flight.fallback.emplace(flight.plan.chain, *flight.plan.policy, now_);
    limits::Claim& claim = flight.claim;
    claim.user = flight.caller.user;
    claim.workspace = flight.caller.workspace;
    claim.low_priority = dice_.one_in(10);
    claim.generation = generation_;
    claim.caller = limits::scopes_of(*config_, flight.caller, flight.plan.route, nullptr);
    claim.on_verdict = [this, id] { decided_.push_back(id); };
    if (dice_.one_in(15)) {
      events_.emplace(now_ + dice_.up_to(30s), [this, id] {
        if (flights_.contains(id)) leave(*flights_.at(id), "hung_up");
      });
    }
    choose(flight);
  }

  void wake(Flight& flight, TimePoint at, std::function<void(Flight&)> action) {
    events_.emplace(at, [this, id = flight.id, alarm = ++flight.alarm, action = std::move(action)] {
      if (flights_.contains(id) && flights_.at(id)->alarm == alarm) action(*flights_.at(id));
    });
  }

  void choose(Flight& flight) {
    std::vector<routing::Standing> standings;
    standings.reserve(flight.plan.chain.size());
    for (const auto& model : flight.plan.chain) standings.push_back(health_->standing(*model, now_));
    const Fallback::Step step = flight.fallback->next(standings, now_, flight.wait_left(), dice_.fraction());
    flight.waiting_since = now_;
    flight.phase = Flight::Phase::sleeping;
    if (const auto* sleep = std::get_if<Fallback::Sleep>(&step)) {
      flight.waited += sleep->until - now_;
      wake(flight, sleep->until, [this](Flight& rested) { choose(rested); });
    } else if (const auto* ready = std::get_if<Fallback::Try>(&step)) {
      flight.step = *ready;
      flight.claim.options.clear();
      for (const std::size_t position : ready->models) {
        const config::Model& model = *flight.plan.chain[position];
        flight.claim.options.push_back(
            {limits::scopes_of(model), limits::worst_case(flight.request, flight.plan.route, model)});
      }
      flight.accepted = 0;
      ask(flight);
    } else {
      leave(flight, flight.fallback->is_over_budget() ? "over_budget" : "failed");
    }
  }

  void ask(Flight& flight) {
    const bool was_queued = std::exchange(flight.phase, Flight::Phase::queued) == Flight::Phase::queued;
    const bool is_last = now_ >= flight.gives_up_at();
    flight.accepted =
        std::min(is_last ? flight.claim.options.size() : flight.accepted + 1, flight.claim.options.size());
    admission_->ask(flight.claim, flight.accepted, moment());
    if (flight.claim.verdict() != Verdict::waiting) {
      if (!was_queued) decided_.push_back(flight.id);
    } else if (is_last) {
      leave(flight, "waited_too_long");
    } else {
      wake(flight, std::min(now_ + flight.plan.policy->patience, flight.gives_up_at()),
           [this](Flight& late) { ask(late); });
    }
  }

  void hear_verdicts() {
    while (!decided_.empty()) {
      const auto found = flights_.find(decided_.front());
      decided_.erase(decided_.begin());
      if (found == flights_.end() || found->second->phase != Flight::Phase::queued) continue;
      Flight& flight = *found->second;
      if (flight.claim.verdict() == Verdict::waiting) continue;
      flight.waited += now_ - flight.waiting_since;
      if (now_ > flight.waiting_since) ++tally_["queued"];
      if (flight.claim.verdict() == Verdict::granted) {
        begin_call(flight);
        continue;
      }
      flight.fallback->drop_over_budget(flight.position());
      admission_->withdraw(flight.claim, moment());
      choose(flight);
    }
  }

  void begin_call(Flight& flight) {
    const auto pass = health_->begin(flight.model(), flight.id, now_);
    if (!pass) {
      admission_->withdraw(flight.claim, moment());
      choose(flight);
      return;
    }
    if (!std::exchange(flight.holds_caller, true)) auditor_.take(flight.claim.caller, *config_, now_);
    auditor_.take(flight.option().scopes, *config_, now_);
    auditor_.reserve(flight.claim.caller, flight.option().worst_case.money, *config_, moment().day);
    auditor_.reserve(flight.option().scopes, flight.option().worst_case.money, *config_, moment().day);
    flight.pass = *pass;
    flight.phase = Flight::Phase::calling;
    const Weather::Call call = weather_.call(flight.model().name, now_, dice_);
    wake(flight, now_ + call.takes, [this, fault = call.fault](Flight& called) { end_call(called, fault); });
  }

  void end_call(Flight& flight, const std::optional<ProviderError>& fault) {
    const std::size_t position = flight.position();
    if (!fault) {
      health_->answered(flight.model(), flight.pass);
      settle(flight, true);
      leave(flight, position == 0 ? "answered" : "answered_by_a_fallback");
      return;
    }
    const bool counts =
        fault->kind == ProviderErrorKind::unavailable || fault->kind == ProviderErrorKind::timed_out;
    const auto consequence = health_->failed(flight.model(), flight.pass, *fault,
                                             counts ? &flight.plan.policy->breaker : nullptr, now_);
    if (consequence.change == limits::Health::Change::breaker_opened) ++tally_["breaker_opened"];
    settle(flight, fault->kind == ProviderErrorKind::timed_out);
    flight.fallback->record(position, *fault, {.has_another_key = consequence.has_another_key}, now_,
                            dice_.fraction());
    hear_verdicts();
    choose(flight);
  }

  void settle(Flight& flight, bool is_billed) {
    const Money worst = flight.option().worst_case.money;
    const Money bill = is_billed
                           ? Money::from_nanos(worst.nanos() / static_cast<std::int64_t>(1 + dice_.below(3)))
                           : Money();
    auditor_.free(flight.option().scopes);
    auditor_.settle(flight.option().scopes, worst, bill, moment().day);
    auditor_.settle(flight.claim.caller, worst, bill, moment().day);
    flight.phase = Flight::Phase::sleeping;
    admission_->settle(flight.claim, {bill, 1}, moment());
  }

  void leave(Flight& flight, const std::string& outcome) {
    if (flight.phase == Flight::Phase::calling) {
      health_->failed(flight.model(), flight.pass, {.kind = ProviderErrorKind::cancelled}, nullptr, now_);
      settle(flight, true);
    }
    require(flight.waited <= flight.plan.policy->max_wait, "a request waited past max_wait");
    if (flight.holds_caller) auditor_.free(flight.claim.caller);
    admission_->leave(flight.claim, moment());
    ++tally_[outcome];
    ++tally_["ended"];
    flights_.erase(flight.id);
  }

  void audit() {
    auditor_.compare(*admission_, moment().day);
    std::vector<const Flight*> queued;
    for (const auto& [id, flight] : flights_) {
      require(now_ - flight->arrived < longest_request, "a request never ends");
      if (flight->phase == Flight::Phase::queued) queued.push_back(flight.get());
    }
    require(queued.size() == admission_->waiting(), "a waiter is lost");
    audit_waits(queued);
  }

  void audit_waits(const std::vector<const Flight*>& queued) {
    const auto each_scope = [](const Flight& flight, const limits::Option& option) {
      std::vector<limits::Scope> scopes = flight.claim.caller;
      scopes.insert(scopes.end(), option.scopes.begin(), option.scopes.end());
      return scopes;
    };
    // At a budget a small request rightly waits behind a large one.
    std::set<std::string> tight_budgets;
    for (const Flight* flight : queued) {
      for (const limits::Option& option : flight->accepted_options()) {
        for (const limits::Scope& scope : each_scope(*flight, option)) {
          if (!auditor_.can_afford(scope, option.worst_case.money, *config_, moment().day))
            tight_budgets.insert(scope.name);
        }
      }
    }
    const auto is_open_to_all = [&](const limits::Scope& scope) {
      return !tight_budgets.contains(scope.name) && auditor_.has_room(scope, *config_, moment());
    };
    for (const Flight* flight : queued) {
      for (const limits::Option& option : flight->accepted_options())
        require(!std::ranges::all_of(each_scope(*flight, option), is_open_to_all),
                "a request waits though there is room");
    }
  }

  Team team_;
  Dice dice_;
  Weather weather_;
  Auditor auditor_;
  Tally tally_;
  TimePoint now_ = dawn;
  std::multimap<TimePoint, std::function<void()>> events_;

  ConfigPtr config_ = config_with(4, 6);
  std::uint64_t generation_ = 0;
  std::unique_ptr<limits::Admission> admission_;
  std::unique_ptr<limits::Health> health_;
  std::map<std::uint64_t, std::unique_ptr<Flight>> flights_;
  std::vector<std::uint64_t> decided_;
};

}  // namespace

Tally simulate(const Team& team) {
  return Simulation(team).run();
}

}  // namespace sluice::simulation
