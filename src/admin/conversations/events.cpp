#include "sluice/admin/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "large_inputs.hpp"
#include "sluice/admin/wording.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

using Kind = Event::Kind;
using Requests = std::span<const RequestRecord>;
using Positions = std::span<const std::size_t>;

constexpr Duration least_pause = 5min;

// The requests that follow from each other: those of the conversation itself, or of one subagent.
struct History {
  bool is_subagent = false;
  std::vector<std::size_t> answered;
  std::vector<std::size_t> all;
};

// Subagents that share a name differ in their threads. A request that failed has none.
std::vector<History> histories_of(Requests requests) {
  std::map<std::pair<std::string_view, std::uint64_t>, History> histories;
  for (std::size_t position = 0; position < requests.size(); ++position) {
    const RequestRecord& request = requests[position];
    const RequestRole role = request.role();
    if (role == RequestRole::side || role == RequestRole::refresh) continue;
    const bool shares_name = role == RequestRole::subagent && request.caller.parent.empty();
    History& history = histories[{request.caller.agent, shares_name ? request.turn.thread | 1 : 0}];
    history.is_subagent |= role == RequestRole::subagent;
    history.all.push_back(position);
    if (request.answer() != nullptr) history.answered.push_back(position);
  }
  std::vector<History> all;
  all.reserve(histories.size());
  for (auto& entry : histories) all.push_back(std::move(entry.second));
  return all;
}

Money cost_of_all(Requests requests, Positions positions) {
  Money cost;
  for (const std::size_t position : positions) cost += requests[position].priced_cost();
  return cost;
}

std::string paid_again(const CacheMiss& miss) {
  return fmt::format("{} were paid for again.", counted(miss.tokens, "token"));
}

// A history also stands still while the rest of its conversation is busy.
std::string_view what_filled(Requests pause, const RequestRecord& request) {
  const auto is_subagents = [&](const RequestRecord& other) {
    return other.role() == RequestRole::subagent && request.role() != RequestRole::subagent;
  };
  const auto is_retry = [&](const RequestRecord& other) {
    return other.answer() == nullptr && other.role() == request.role() &&
           other.caller.agent == request.caller.agent;
  };
  if (std::ranges::any_of(pause, is_subagents)) return ", in which a subagent worked";
  return std::ranges::any_of(pause, is_retry) ? ", in which requests failed" : "";
}

std::optional<Event> pause_between(Requests requests, std::size_t earlier, std::size_t position) {
  const RequestRecord& before = requests[earlier];
  const RequestRecord& request = requests[position];
  const Duration pause = request.arrived - (before.arrived + before.took);
  const CacheMiss& miss = request.cache_miss;
  const Requests meanwhile = requests.subspan(earlier, position - earlier);
  std::int64_t refreshes = 0;
  Money refresh_cost;
  for (const RequestRecord& between : meanwhile) {
    if (!between.is_refresh() || between.turn.thread != before.turn.thread) continue;
    ++refreshes;
    refresh_cost += between.priced_cost();
  }
  if (pause < least_pause && !miss.after_pause && refreshes == 0) return std::nullopt;
  Event event{Kind::pause, position,
              fmt::format("A pause of {}{}.", rough_duration(pause), what_filled(meanwhile, request)),
              refresh_cost};
  if (refreshes > 0) event.text += fmt::format(" Sluice refreshed the cache {}.", counted(refreshes, "time"));
  if (miss.after_pause) {
    event.text += " The cache expired, so " + paid_again(miss);
    event.cost += miss.cost;
  }
  return event;
}

bool has_passed_over(const RequestRecord& request, const std::string& model) {
  return std::ranges::count(request.reasons.passed_over_models(), model, &PassedOver::model) > 0;
}

// A reason that held for the earlier turn too, such as a restriction, does not explain a change.
std::string cause_of_change(const RequestRecord& before, const RequestRecord& request) {
  if (has_passed_over(request, before.answer()->model)) return ": " + describe_passed_over(request);
  if (request.asked_model != before.asked_model) return ": the client asked for " + request.asked_model;
  if (request.route != before.route && !request.route.empty()) return ": it took the route " + request.route;
  if (has_passed_over(before, request.answer()->model)) return ": the conversation returned to it";
  const bool are_recorded = !before.reasons.chain.empty() && !request.reasons.chain.empty();
  return are_recorded && request.reasons.chain != before.reasons.chain ? ": the chain changed" : "";
}

// `before` is null for a history's first answer, which is marked if it did not come from the first model.
std::optional<Event> model_change(const RequestRecord* before, Requests requests, std::size_t position) {
  const RequestRecord& request = requests[position];
  const std::string& model = request.answer()->model;
  if (before == nullptr ? request.reasons.passed_over.empty() : before->answer()->model == model)
    return std::nullopt;
  Event event{Kind::model_change, position, {}, request.lost_cost()};
  event.text = before == nullptr ? fmt::format("{} answered: {}.", model, describe_passed_over(request))
                                 : fmt::format("{} took over from {}{}.", model, before->answer()->model,
                                               cause_of_change(*before, request));
  if (request.cache_miss.cause == "model_changed") {
    event.text += " It had no cache, so " + paid_again(request.cache_miss);
    event.cost += request.cache_miss.cost;
  }
  return event;
}

bool missed_by_compaction(const RequestRecord& before, const RequestRecord& request) {
  const std::string& cause = request.cache_miss.cause;
  return before.role() == RequestRole::compaction && request.role() != RequestRole::compaction &&
         (cause == "history_rewritten" || cause == "system_changed");
}

void add_turn_events(Requests requests, Positions turns, std::vector<Event>& events) {
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    const std::size_t position = turns[turn];
    const RequestRecord& request = requests[position];
    const RequestRecord* const before = turn == 0 ? nullptr : &requests[turns[turn - 1]];
    if (auto pause = turn == 0 ? std::nullopt : pause_between(requests, turns[turn - 1], position))
      events.push_back(std::move(*pause));
    std::optional<Event> change = model_change(before, requests, position);
    const CacheMiss& miss = request.cache_miss;
    const bool is_miss_told = (turn > 0 && miss.after_pause) ||
                              (before != nullptr && missed_by_compaction(*before, request)) ||
                              (change && miss.cause == "model_changed");
    if (change) {
      events.push_back(std::move(*change));
    } else if (const Money lost = request.lost_cost(); lost > Money()) {
      const AttemptRecord& dearest = *std::ranges::max_element(
          request.attempts.begin(), request.attempts.end() - 1, {}, &AttemptRecord::cost);
      events.push_back(
          {Kind::failure, position,
           fmt::format("An attempt at {} was paid for and lost ({}).", dearest.model, dearest.outcome),
           lost});
    }
    if (!miss.cause.empty() && !is_miss_told) {
      const std::string why = miss.cause == "deployment_changed" ? describe_passed_over(request) : "";
      events.push_back({Kind::cache_miss, position,
                        fmt::format("The cache missed, since {}{}{}. {}", describe_miss(miss),
                                    why.empty() ? "" : ": ", why, paid_again(miss)),
                        miss.cost});
    }
  }
}

// Calls `visit` with each run of requests that have the same label. An empty label is no run.
void each_run(Requests requests, Positions positions, const auto& label_of, const auto& visit) {
  while (!positions.empty()) {
    const std::string_view label = label_of(requests[positions.front()]);
    const auto end =
        std::ranges::find_if(positions, [&](std::size_t at) { return label_of(requests[at]) != label; });
    if (!label.empty()) visit(Positions(positions.begin(), end));
    positions = {end, positions.end()};
  }
}

// An agent may ask more than once for the summary.
void add_compactions(Requests requests, Positions turns, std::vector<Event>& events) {
  const auto label_of = [](const RequestRecord& request) -> std::string_view {
    return request.role() == RequestRole::compaction ? "compaction" : "";
  };
  each_run(requests, turns, label_of, [&](Positions run) {
    const auto next = std::ranges::upper_bound(turns, run.back());
    Event& event = events.emplace_back(
        Event{Kind::compaction, run.front(),
              "The context was compacted from " + counted(requests[run.front()].input(), "token"),
              cost_of_all(requests, run)});
    if (next == turns.end()) {
      event.text += '.';
      return;
    }
    const RequestRecord& after = requests[*next];
    event.text += fmt::format(" to {}.", counted(after.input(), "token"));
    if (!missed_by_compaction(requests[run.back()], after)) return;
    event.text += " Then " + paid_again(after.cache_miss);
    event.cost += after.cache_miss.cost;
  });
}

void add_loops(Requests requests, Positions positions, std::vector<Event>& events) {
  const auto label_of = [](const RequestRecord& request) -> std::string_view {
    return request.loop_repeats > 0 ? "loop" : "";
  };
  each_run(requests, positions, label_of, [&](Positions run) {
    events.push_back({Kind::loop, run.front(),
                      fmt::format("The same tool call had the same result {} running.",
                                  counted(requests[run.back()].loop_repeats, "time")),
                      cost_of_all(requests, run)});
  });
}

void add_failures(Requests requests, Positions positions, std::vector<Event>& events) {
  const auto label_of = [](const RequestRecord& request) -> std::string_view {
    return request.outcome == "ok" ? "" : std::string_view(request.outcome);
  };
  each_run(requests, positions, label_of, [&](Positions run) {
    const RequestRecord& first = requests[run.front()];
    std::string outcome = first.outcome;
    replace_all(outcome, "_", " ");
    std::string text = fmt::format("{} failed: {}.", counted(std::ssize(run), "request"), outcome);
    if (!first.reasons.refusal.empty()) text += ' ' + first.reasons.refusal;
    events.push_back({Kind::failure, run.front(), std::move(text), cost_of_all(requests, run)});
  });
}

std::vector<Event> events_of(Requests requests, const History& history) {
  std::vector<Event> events;
  add_large_inputs(requests, history.answered, events);
  add_turn_events(requests, history.answered, events);
  add_compactions(requests, history.answered, events);
  add_loops(requests, history.all, events);
  add_failures(requests, history.all, events);
  if (!history.is_subagent) return events;
  const std::string& name = requests[history.all.front()].caller.agent;
  for (Event& event : events) event.text += fmt::format(" This was in the subagent {}.", name);
  if (history.answered.empty()) return events;
  events.push_back(
      {Kind::subagent, history.all.front(),
       fmt::format("The subagent {} made {} on {}.", name, counted(std::ssize(history.all), "request"),
                   requests[history.answered.back()].answer()->model),
       cost_of_all(requests, history.all)});
  return events;
}

}  // namespace

std::vector<Event> find_events(Requests requests) {
  std::vector<Event> events;
  for (const History& history : histories_of(requests))
    std::ranges::move(events_of(requests, history), std::back_inserter(events));
  std::ranges::sort(events, {}, [](const Event& event) { return std::pair(event.request, event.kind); });
  return events;
}

}  // namespace sluice::admin
