#include "team.hpp"

#include <fmt/format.h>

#include <set>

#include "auditor.hpp"
#include "open_request.hpp"
#include "providers.hpp"
#include "sluice/limits/claim_terms.hpp"
#include "sluice/limits/pricing.hpp"
#include "unit/config/loaded.hpp"

namespace sluice::simulation {
namespace {

using limits::Verdict;

constexpr TimePoint dawn{24h};
constexpr Duration longest_request = 10min;

// Shared budgets grow with the team, or a large one would spend most of each day being refused.
ConfigPtr config_with(std::uint64_t slots, std::uint64_t dollars_each, const Team& team) {
  const std::uint64_t shared_dollars = dollars_each * std::max<std::uint64_t>(1, team.people / 6);
  return std::make_shared<const config::Config>(
      test::loaded(fmt::format(R"(
providers:
  p: {{base_url: p.example, api_key: [key-one, key-two], limits: {{rate: 2/s, burst: 6}}}}
  q: {{base_url: q.example, limits: {{daily_usd: {2}}}}}
  r: {{base_url: r.example}}
models:
  large:
    deployments: [{{provider: p, weight: 2}}, {{provider: r, limits: {{rate: 10/min, burst: 2, daily_usd: {2}}}}}]
    price: {{input: 3, cached_input: 0.3, cache_write: 3.75, output: 15}}
    quirks: {{cache_refresh: one_token}}
    limits: {{concurrency: {0}}}
  middle: {{provider: q, price: {{input: 2, output: 8}}, limits: {{rate: 20/min, burst: 3}}}}
  small: {{provider: p, price: {{input: 0.3, output: 2.5}}, limits: {{concurrency: 5}}}}
routes:
  - {{name: plan, match: {{model: auto, task: plan}}, chain: [large, middle], limits: {{concurrency: 6}}}}
  - {{name: work, match: {{model: auto}}, chain: [middle, large, small]}}
defaults: {{keep_warm: 15min}}
teams: {{"*": {{limits: {{concurrency: 7, daily_usd: {3}}}}}}}
workspaces: {{"*": {{limits: {{concurrency: {0}}}}}}}
users: {{"*": {{limits: {{rate: 30/min, burst: 10, daily_usd: {1}}}}}}}
)",
                               slots, dollars_each, shared_dollars, 2 * shared_dollars)));
}

class Simulation {
 public:
  explicit Simulation(const Team& team) : team_(team), random_(team.seed) { restart(); }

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
    require(open_requests_.empty() && tally_["ended"] == tally_["arrived"], "not every request ended once");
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
        now_ + random_.up_to(Duration(48h) / (tasks_a_day * static_cast<std::int64_t>(team_.people))),
        [this] {
          for (std::uint64_t at_once = 1 + random_.below(3); at_once > 0; --at_once) {
            const std::uint64_t person = random_.below(team_.people);
            Caller caller{.user = fmt::format("user-{}", person),
                          .workspace = fmt::format("workspace-{}", random_.below(5)),
                          .task = random_.one_in(3) ? "plan" : "edit"};
            caller.team = fmt::format("team-{}", person % 3);
            for (std::uint64_t count = random_.below(20); count > 0; --count)
              events_.emplace(now_ + random_.up_to(45s), [this, caller] { arrive(caller); });
          }
          if (random_.one_in(12)) events_.emplace(now_ + random_.up_to(45s), [this] { upset(); });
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
    if (random_.one_in(3)) {
      ++tally_["restart"];
      restart();
      return;
    }
    ++tally_["reload"];
    config_ = config_with(2 + random_.below(5), 3 + random_.below(8), team_);
    admission_->reconfigure(*config_, ++generation_, moment());
  }

  void restart() {
    while (!open_requests_.empty()) {
      leave(*open_requests_.rbegin()->second, "interrupted");
      hear_verdicts();
    }
    require(!admission_ || (admission_->waiting() == 0 && admission_->reservations().empty()),
            "something outlives its request");
    admission_ = std::make_unique<limits::Admission>(10'000);
    health_ = std::make_unique<limits::Health>();
    for (const auto& [scope, spend] : auditor_.restart(moment().day)) admission_->restore(scope, spend);
    admission_->reconfigure(*config_, generation_, moment());
  }

  OpenRequest& open(const Caller& caller) {
    const auto id = static_cast<std::uint64_t>(++tally_["arrived"]);
    OpenRequest& request = *(open_requests_[id] = std::make_unique<OpenRequest>());
    request.id = id;
    request.config = config_;
    request.caller = caller;
    request.arrived = now_;
    request.plan = *routing::make_plan(
        *config_,
        {.model = "auto", .caller = request.caller, .headers = {}, .seed = random_.below(1'000'000)});
    return request;
  }

  limits::ClaimTerms terms_of(const OpenRequest& request, bool low_priority) const {
    return {.config = *config_,
            .caller = request.caller,
            .route = request.plan.route,
            .low_priority = low_priority,
            .generation = generation_};
  }

  void arrive(const Caller& caller) {
    OpenRequest& request = open(caller);
    const std::uint64_t id = request.id;
    request.summary = {.output_cap = 500 + random_.below(8000),
                       .estimated_input = static_cast<Tokens>(random_.below(90'000))};
    request.fallback.emplace(request.plan.chain, *request.plan.policy, now_);
    request.claim = limits::make_claim(terms_of(request, random_.one_in(10)));
    request.claim.on_verdict = [this, id] { decided_.push_back(id); };
    if (random_.one_in(15)) {
      events_.emplace(now_ + random_.up_to(30s), [this, id] {
        if (open_requests_.contains(id)) leave(*open_requests_.at(id), "hung_up");
      });
    }
    choose(request);
  }

  void plan_refresh(const OpenRequest& answered, const savings::IdlePrompt& prompt) {
    events_.emplace(std::max(now_, prompt.refresh_due()),
                    [this, caller = answered.caller, deployment = answered.model().id(), prompt] {
                      refresh(open(caller), deployment, prompt);
                    });
  }

  // A refresh is admitted at once or not at all, and the model's health is told nothing of it.
  void refresh(OpenRequest& request, const std::string& deployment, const savings::IdlePrompt& prompt) {
    std::erase_if(request.plan.chain,
                  [&](const config::ModelPtr& model) { return model->id() != deployment; });
    const config::Model& model = *request.plan.chain.at(0);
    const auto terms =
        savings::warming_terms(request.plan.policy->keep_warm, {.model = model, .input = prompt.cached});
    if (!warming_.is_worth_refreshing(terms, prompt, now_)) return leave(request, "refresh_not_worth_it");

    request.summary = {.output_cap = 1, .estimated_input = prompt.cached};
    request.claim = limits::make_refresh_claim(terms_of(request, true), request.summary, model, {});
    request.claim.on_verdict = [] {};
    request.step.models = {0};
    admission_->ask(request.claim, 1, moment());
    if (request.claim.verdict() != Verdict::granted) return leave(request, "refresh_not_admitted");

    hold_grant(request);
    auditor_.require_a_tenth_left(request.claim.caller, *config_, moment().day);
    auditor_.require_a_tenth_left(request.option().scopes, *config_, moment().day);
    request.refreshed = prompt;
    request.refreshed->entry.last_used = now_;
    wake(request, now_ + random_.up_to(3s), [this](OpenRequest& sent) {
      plan_refresh(sent, sent.refreshed.value());
      settle(sent, true);
      leave(sent, "refreshed");
    });
  }

  void wake(OpenRequest& request, TimePoint at, std::function<void(OpenRequest&)> action) {
    events_.emplace(at, [this, id = request.id, alarm = ++request.alarm, action = std::move(action)] {
      if (open_requests_.contains(id) && open_requests_.at(id)->alarm == alarm)
        action(*open_requests_.at(id));
    });
  }

  void choose(OpenRequest& request) {
    std::vector<routing::Standing> standings;
    standings.reserve(request.plan.chain.size());
    for (const auto& model : request.plan.chain) standings.push_back(health_->standing(*model, now_));
    const Fallback::Step step =
        request.fallback->next(standings, now_, request.wait_left(), random_.fraction());
    request.waiting_since = now_;
    request.phase = OpenRequest::Phase::sleeping;
    if (const auto* sleep = std::get_if<Fallback::Sleep>(&step)) {
      request.waited += sleep->until - now_;
      wake(request, sleep->until, [this](OpenRequest& rested) { choose(rested); });
    } else if (const auto* ready = std::get_if<Fallback::Try>(&step)) {
      request.step = *ready;
      request.claim.options.clear();
      for (const std::size_t position : ready->models) {
        const config::Model& model = *request.plan.chain[position];
        request.claim.options.push_back(
            {limits::scopes_of(model),
             limits::WorstCase(request.summary, request.plan.route, model, {}).charge()});
      }
      request.accepted = 0;
      ask(request);
    } else {
      leave(request, request.fallback->is_over_budget() ? "over_budget" : "failed");
    }
  }

  void ask(OpenRequest& request) {
    const bool was_queued =
        std::exchange(request.phase, OpenRequest::Phase::queued) == OpenRequest::Phase::queued;
    const bool is_last = now_ >= request.gives_up_at();
    request.accepted =
        std::min(is_last ? request.claim.options.size() : request.accepted + 1, request.claim.options.size());
    admission_->ask(request.claim, request.accepted, moment());
    if (request.claim.verdict() != Verdict::waiting) {
      if (!was_queued) decided_.push_back(request.id);
    } else if (is_last) {
      leave(request, "waited_too_long");
    } else {
      wake(request, std::min(now_ + request.plan.policy->patience, request.gives_up_at()),
           [this](OpenRequest& late) { ask(late); });
    }
  }

  void hear_verdicts() {
    while (!decided_.empty()) {
      const auto found = open_requests_.find(decided_.front());
      decided_.erase(decided_.begin());
      if (found == open_requests_.end() || found->second->phase != OpenRequest::Phase::queued) continue;
      OpenRequest& request = *found->second;
      if (request.claim.verdict() == Verdict::waiting) continue;
      request.waited += now_ - request.waiting_since;
      if (now_ > request.waiting_since) ++tally_["queued"];
      if (request.claim.verdict() == Verdict::granted) {
        begin_call(request);
        continue;
      }
      if (request.claim.shortfall().scope.name.starts_with("team:")) ++tally_["over_a_teams_budget"];
      request.fallback->drop_over_budget(request.position());
      admission_->withdraw(request.claim, moment());
      choose(request);
    }
  }

  void hold_grant(OpenRequest& request) {
    if (!std::exchange(request.holds_caller, true)) auditor_.take(request.claim.caller, *config_, now_);
    auditor_.take(request.option().scopes, *config_, now_);
    auditor_.reserve(request.claim.caller, request.option().worst_case.money, *config_, moment().day);
    auditor_.reserve(request.option().scopes, request.option().worst_case.money, *config_, moment().day);
    request.phase = OpenRequest::Phase::calling;
  }

  void begin_call(OpenRequest& request) {
    const auto pass = health_->begin(request.model(), request.id, now_);
    if (!pass) {
      admission_->withdraw(request.claim, moment());
      choose(request);
      return;
    }
    hold_grant(request);
    request.pass = *pass;
    const Providers::Call call = providers_.call(request.model().id(), now_, random_);
    wake(request, now_ + call.takes,
         [this, fault = call.fault](OpenRequest& called) { end_call(called, fault); });
  }

  void end_call(OpenRequest& request, const std::optional<ProviderError>& fault) {
    const std::size_t position = request.position();
    if (!fault) {
      health_->answered(request.model(), request.pass);
      if (request.model().provider->name == "r") ++tally_["at_the_second_deployment"];
      // Some turns are followed by a pause.
      if (random_.one_in(4)) plan_refresh(request, {{now_, now_, 5min}, request.summary.estimated_input});
      settle(request, true);
      leave(request, position == 0 ? "answered" : "answered_by_a_fallback");
      return;
    }
    const bool counts =
        fault->kind == ProviderErrorKind::unavailable || fault->kind == ProviderErrorKind::timed_out;
    const auto consequence = health_->failed(request.model(), request.pass, *fault,
                                             counts ? &request.plan.policy->breaker : nullptr, now_);
    if (consequence.change == limits::Health::Change::breaker_opened) ++tally_["breaker_opened"];
    settle(request, fault->kind == ProviderErrorKind::timed_out);
    request.fallback->record(position, *fault, {.has_another_key = consequence.has_another_key}, now_,
                             random_.fraction());
    hear_verdicts();
    choose(request);
  }

  void settle(OpenRequest& request, bool is_billed) {
    const Money worst = request.option().worst_case.money;
    const Money bill =
        is_billed ? Money::from_nanos(worst.nanos() / static_cast<std::int64_t>(1 + random_.below(3)))
                  : Money();
    auditor_.free(request.option().scopes);
    auditor_.settle(request.option().scopes, worst, bill, moment().day);
    auditor_.settle(request.claim.caller, worst, bill, moment().day);
    request.phase = OpenRequest::Phase::sleeping;
    admission_->settle(request.claim, {bill, 1}, moment());
  }

  void leave(OpenRequest& request, const std::string& outcome) {
    if (request.phase == OpenRequest::Phase::calling) {
      if (!request.refreshed)
        health_->failed(request.model(), request.pass, {.kind = ProviderErrorKind::cancelled}, nullptr, now_);
      settle(request, true);
    }
    require(request.waited <= request.plan.policy->max_wait, "a request waited past max_wait");
    if (request.holds_caller) auditor_.free(request.claim.caller);
    admission_->leave(request.claim, moment());
    ++tally_[outcome];
    ++tally_["ended"];
    open_requests_.erase(request.id);
  }

  void audit() {
    auditor_.compare(*admission_, moment().day);
    std::vector<const OpenRequest*> queued;
    for (const auto& [id, request] : open_requests_) {
      require(now_ - request->arrived < longest_request, "a request never ends");
      if (request->phase == OpenRequest::Phase::queued) queued.push_back(request.get());
    }
    require(queued.size() == admission_->waiting(), "a waiter is lost");
    audit_waits(queued);
  }

  void audit_waits(const std::vector<const OpenRequest*>& queued) {
    const auto each_scope = [](const OpenRequest& request, const limits::Option& option) {
      std::vector<limits::Scope> scopes = request.claim.caller;
      scopes.insert(scopes.end(), option.scopes.begin(), option.scopes.end());
      return scopes;
    };
    // At a budget a small request rightly waits behind a large one.
    std::set<std::string> tight_budgets;
    for (const OpenRequest* request : queued) {
      for (const limits::Option& option : request->accepted_options()) {
        for (const limits::Scope& scope : each_scope(*request, option)) {
          if (!auditor_.can_afford(scope, option.worst_case.money, *config_, moment().day))
            tight_budgets.insert(scope.name);
        }
      }
    }
    const auto is_open_to_all = [&](const limits::Scope& scope) {
      return !tight_budgets.contains(scope.name) && auditor_.has_room(scope, *config_, moment());
    };
    for (const OpenRequest* request : queued) {
      for (const limits::Option& option : request->accepted_options())
        require(!std::ranges::all_of(each_scope(*request, option), is_open_to_all),
                "a request waits though there is room");
    }
  }

  Team team_;
  Random random_;
  Providers providers_;
  Auditor auditor_;
  savings::WarmingPolicy warming_;
  Tally tally_;
  TimePoint now_ = dawn;
  std::multimap<TimePoint, std::function<void()>> events_;

  ConfigPtr config_ = config_with(4, 6, team_);
  std::uint64_t generation_ = 0;
  std::unique_ptr<limits::Admission> admission_;
  std::unique_ptr<limits::Health> health_;
  std::map<std::uint64_t, std::unique_ptr<OpenRequest>> open_requests_;
  std::vector<std::uint64_t> decided_;
};

}  // namespace

Tally simulate(const Team& team) {
  return Simulation(team).run();
}

}  // namespace sluice::simulation
