// Fills a ledger with a team's simulated traffic, routed and priced by a config, for looking at the
// dashboard and timing it.
//
//   ledger_month CONFIG ROWS [DAYS]    about ROWS requests, over the DAYS (default 31) that end now

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <random>

#include "sluice/config/load.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/pricing.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/routing/skipped_models.hpp"
#include "sluice/store/ledger.hpp"

namespace sluice::bench {
namespace {

using std::chrono::days;

constexpr std::array teams{"backend", "frontend", "platform", "data", "mobile", "nightly-ci"};
constexpr std::array workspaces{"billing-api", "storefront", "infra",    "pipelines",
                                "mobile-app",  "search",     "docs-site"};
constexpr std::array miss_causes{"expired",           "expired",           "expired",
                                 "history_rewritten", "history_rewritten", "system_changed",
                                 "tools_changed",     "key_changed",       "expired"};
constexpr std::array tools{"files__read_file", "files__list_directory", "search__query"};

constexpr Tokens opening_tokens = 9000;

ContextRecord context_of(Tokens history, bool is_first) {
  const Tokens grown = history - opening_tokens;
  ContextRecord context{{3000, 5500, 500 + grown / 10, grown / 10, grown - 2 * (grown / 10), 0}};
  add_tool_size(context.called, "Read", grown * 3 / 4, 1 + grown / 3000);
  add_tool_size(context.called, "Bash", grown / 20, 1 + grown / 9000);
  if (!is_first) return context;
  for (const char* name : {"Read", "Bash", "WebFetch", "WebSearch", "NotebookEdit"})
    add_tool_size(context.offered, name, 1100);
  return context;
}

struct Habit {
  const char* persona;
  const char* task;
  const char* dialect;
};
constexpr std::array habits{
    Habit{"claude-code", "edit", "anthropic"}, Habit{"roo-code", "edit", "openai"},
    Habit{"cline", "edit", "openai"},          Habit{"codex", "edit", "responses"},
    Habit{"roo-architect", "plan", "openai"},  Habit{"roo-reviewer", "review", "openai"}};

class Team {
 public:
  Team(const config::Config& config, std::size_t people) : config_(config), conversations_(people) {}

  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  RequestRecord next_request(WallTime arrived) {
    const std::size_t person = std::min(below(conversations_.size()), below(conversations_.size() * 2));
    Conversation& talk = conversations_[person];
    if (talk.turns_left-- == 0) talk = begin_conversation(person);
    RequestRecord request{.id = fmt::format("req_{:016x}{:08x}", random_(), random_() >> 32),
                          .arrived = arrived,
                          .day = config_.calendar.day_of(arrived),
                          .caller = talk.caller,
                          .status = 200,
                          .outcome = "ok"};
    one_in(14) ? call_tool(request) : take_turn(request, talk);
    return request;
  }

 private:
  struct Conversation {
    Caller caller;
    const char* dialect = "";
    Tokens history = 0;
    std::size_t turns_left = 0;
    std::int64_t repeats = 0;
    bool will_loop = false;
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  Duration seconds(double low, double high) { return from_seconds(between(low, high)).value(); }

  Conversation begin_conversation(std::size_t person) {
    const Habit& habit = habits.at(one_in(2) ? person % 4 : below(habits.size()));
    std::string user = teams.at(person % teams.size());
    if (person >= teams.size()) user += fmt::format("-{}", person / teams.size() + 1);
    return {
        .caller = {.key = user,
                   .user = user,
                   .workspace = workspaces.at((person + std::min(below(3), below(3))) % workspaces.size()),
                   .persona = habit.persona,
                   .task = habit.task,
                   .agent = fmt::format("{:012x}", random_() >> 16)},
        .dialect = habit.dialect,
        .history = opening_tokens,
        .turns_left = 10 + below(50),
        .will_loop = one_in(200)};
  }

  void call_tool(RequestRecord& request) {
    request.dialect = "mcp";
    request.asked_model = tools.at(below(tools.size()));
    request.route = "mcp";
    request.took = seconds(0.01, 0.6);
    request.attempts.push_back({.model = request.asked_model,
                                .provider = "mcp",
                                .outcome = "ok",
                                .took = request.took,
                                .day = request.day,
                                .cost = Money()});
  }

  static AttemptRecord attempt_at(const config::Model& model, Day day, Usage usage, Duration started,
                                  Duration took) {
    AttemptRecord attempt{.model = model.name,
                          .provider = model.provider->name,
                          .outcome = "ok",
                          .took = took,
                          .day = day,
                          .usage = usage,
                          .started = started};
    limits::apply_price(attempt, model, {}, {});
    return attempt;
  }

  // The first model fails, or is so slow that a hedge overtakes it. Returns when the second starts.
  Duration lose_first_model(RequestRecord& request, const config::Model& model, Tokens input, bool to_hedge) {
    const Duration took = to_hedge ? seconds(5.5, 6) : seconds(0.3, 2);
    AttemptRecord& lost = request.attempts.emplace_back(
        attempt_at(model, request.day, {.input = to_hedge ? input : 0}, request.waited, took));
    lost.outcome = to_hedge ? "cancelled: another model answered first" : "HTTP 529";
    lost.estimated = to_hedge;
    request.reasons.add_passed_over({model.name,
                                     to_hedge ? PassedOver::Reason::slow : PassedOver::Reason::failed,
                                     to_hedge ? "" : lost.outcome});
    return request.waited + (to_hedge ? 4s : took);
  }

  void take_turn(RequestRecord& request, Conversation& talk) {
    const Headers none;
    request.dialect = talk.dialect;
    request.asked_model = "auto";
    request.streamed = true;
    const auto plan = routing::make_plan(config_, {request.asked_model, request.caller, none});
    if (!plan) throw std::runtime_error(plan.error().message);
    request.route = plan->route == nullptr ? "" : plan->route->name;
    request.reasons.chain = routing::recorded_chain(*plan);
    if (one_in(250)) {
      request.reasons.refusal = request.reasons.waited_for = "A simulated limit had no room.";
      request.status = 429;
      request.outcome = "rate_limit_exceeded";
      request.waited = request.took = plan->policy->max_wait;
      return;
    }

    const auto growth = static_cast<Tokens>(300 + below(one_in(60) ? 30'000 : 2500));
    const Tokens known = std::exchange(talk.history, talk.history + growth);
    request.context = context_of(talk.history, known == opening_tokens);
    const bool falls_back = plan->chain.size() > 1 && one_in(35);
    const bool hedged = falls_back && one_in(3);
    if (falls_back || one_in(22))
      request.cache_miss.cause = falls_back ? "model_changed" : miss_causes.at(below(miss_causes.size()));
    if (one_in(12)) request.waited = seconds(0.1, 3);
    const Duration started =
        falls_back ? lose_first_model(request, *plan->chain[0], talk.history, hedged) : request.waited;

    const Tokens cached = request.cache_miss.cause.empty() ? known : 0;
    const Usage usage{
        .input = talk.history, .cached = cached, .output = 60 + static_cast<Tokens>(below(900))};
    AttemptRecord& answer = request.attempts.emplace_back(
        attempt_at(*plan->chain[falls_back ? 1 : 0], request.day, usage, started, seconds(3, 14)));
    answer.hedge = hedged;
    request.attempts.front().waited = request.waited;
    if (cached == 0 && answer.rates) {
      request.cache_miss.tokens = known;
      request.cache_miss.after_pause = request.cache_miss.cause == "expired";
      request.cache_miss.cost = cost_of({.input = known}, *answer.rates) -
                                cost_of({.input = known, .cached = known}, *answer.rates);
    }
    // Claude Code sets its own marks.
    if (answer.rates && !request.caller.persona.starts_with("claude-code"))
      request.saved.marks = cost_of({.input = cached}, *answer.rates) -
                            cost_of({.input = cached, .cached = cached}, *answer.rates);
    request.first_output =
        hedged ? request.waited + request.attempts.front().took : started + seconds(0.5, 2.5);
    request.took = started + answer.took;
    request.finish = talk.turns_left == 0 ? "stop" : "tool_calls";
    if (talk.will_loop && ++talk.repeats >= plan->policy->loop_guard.repeats)
      request.loop_repeats = talk.repeats;
  }

  const config::Config& config_;
  std::vector<Conversation> conversations_;
  std::mt19937_64 random_{1};
};

void wait_until_stored(store::Ledger& ledger) {
  const auto stored = std::make_shared<std::promise<void>>();
  if (ledger.refresh([stored](const store::Access&) { stored->set_value(); })) stored->get_future().wait();
}

void fill(const config::Config& config, std::int64_t rows, days span) {
  constexpr std::int64_t batch_size = 20'000;
  const Calendar& calendar = config.calendar;
  const WallTime now = WallClock::now() - 1min;
  const Day first = calendar.day_of(now) - span + days(1);
  Team team(config, static_cast<std::size_t>(std::clamp<std::int64_t>(rows / 10'000, teams.size(), 50)));

  std::vector<double> activity;
  for (Day day = first; day < first + span; day += days(1)) {
    const bool is_weekend = std::chrono::weekday(day).iso_encoding() > 5;
    activity.push_back(is_weekend ? team.between(0.15, 0.35) : team.between(0.7, 1.3));
  }
  const double rows_per_unit = static_cast<double>(rows) / std::reduce(activity.begin(), activity.end());

  store::Ledger ledger({.data_dir = config.data_dir, .calendar = calendar});
  std::int64_t made = 0;
  for (Day day = first; const double share : activity) {
    const WallTime start = calendar.start_of(day);
    day += days(1);
    const auto count = std::max<std::int64_t>(1, std::llround(share * rows_per_unit));
    const Duration gap = (calendar.start_of(day) - start) / count;
    for (WallTime arrived = start + gap / 2; arrived < std::min(now, calendar.start_of(day));
         arrived += gap) {
      ledger.record(team.next_request(arrived));
      if (++made % batch_size == 0) wait_until_stored(ledger);
    }
  }
  fmt::print("{} simulated requests are in {}\n", made, config.data_dir.string());
}

int run(const std::vector<std::string_view>& words) {
  const auto rows = words.size() == 2 || words.size() == 3 ? parse_integer(words[1]) : std::nullopt;
  const auto span = words.size() == 3 ? parse_integer(words[2]) : 31;
  if (rows < 1 || span < 1) {
    fmt::print(stderr, "usage: ledger_month CONFIG ROWS [DAYS]\n");
    return 2;
  }
  const auto config = config::load_file(words[0], {.needs_secrets = false});
  if (!config) throw std::runtime_error(join(config.error(), "\n"));
  fill(*config, *rows, days(*span));
  return 0;
}

}  // namespace
}  // namespace sluice::bench

int main(int argc, char** argv) {
  try {
    return sluice::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
