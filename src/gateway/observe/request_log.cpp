#include "gateway/observe/request_log.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using telemetry::Level;

void add_attempts(telemetry::Line& line, const std::vector<AttemptRecord>& attempts) {
  std::string list;
  Usage usage;
  std::optional<Money> cost = Money();
  bool estimated = false;
  for (const AttemptRecord& attempt : attempts) {
    const bool has_moved = std::ranges::any_of(attempts, [&](const AttemptRecord& other) {
      return other.model == attempt.model && other.provider != attempt.provider;
    });
    list.append(list.empty() ? "" : "; ")
        .append(attempt.model)
        .append(has_moved ? '@' + attempt.provider : "")
        .append(attempt.hedge ? " (hedge): " : ": ")
        .append(attempt.outcome);
    list.append(" (").append(std::to_string(to_milliseconds(attempt.took))).append("ms)");
    usage.input += attempt.usage.input;
    usage.cached += attempt.usage.cached;
    usage.output += attempt.usage.output;
    cost = cost && attempt.cost ? std::optional(*cost + *attempt.cost) : std::nullopt;
    estimated |= attempt.estimated;
  }
  line.add("model", attempts.back().model).add("provider", attempts.back().provider).add("attempts", list);
  line.add("input_tokens", usage.input).add("cached_tokens", usage.cached).add("output_tokens", usage.output);
  line.add_literal("cost_usd", cost ? cost->exact() : "null");
  if (estimated) line.add_literal("estimated", "true");
}

}  // namespace

std::string on_one_line(std::string items) {
  replace_all(items, "\n", ", ");
  return items;
}

void log_request(const RequestRecord& request, const RequestNotes& notes) {
  const bool is_warning = request.status >= 500 || request.outcome == "truncated" || request.loop_repeats > 0;
  const Caller& caller = request.caller;
  telemetry::Line line(is_warning ? Level::warn : Level::info, "request");
  line.add("id", request.id).add("status", request.status).add("outcome", request.outcome);
  line.add("user", caller.user).add("key", caller.key).add("workspace", caller.workspace);
  line.add("team", caller.team).add("repository", caller.repository);
  line.add("persona", caller.persona).add("task", caller.task).add("agent", caller.agent);
  line.add("asked", request.asked_model).add("route", request.route);
  if (request.turn.stage != "exploring") line.add("stage", request.turn.stage);
  if (!request.attempts.empty()) add_attempts(line, request.attempts);
  line.add("finish", request.finish).add("waited_ms", to_milliseconds(request.waited));
  if (request.first_output) line.add("first_output_ms", to_milliseconds(*request.first_output));
  line.add("took_ms", to_milliseconds(request.took));
  if (const CacheMiss& miss = request.cache_miss; !miss.cause.empty())
    line.add("cache_miss", miss.cause).add_literal("miss_cost_usd", miss.cost.exact());
  if (request.loop_repeats > 0) line.add("loop_repeats", request.loop_repeats);
  line.add("restrictions", on_one_line(request.protection.restrictions));
  if (is_identifier(notes.tier)) line.add("tier", notes.tier);
  if (notes.fitted_cap) line.add("fitted_cap", *notes.fitted_cap);
  if (notes.over_budget) line.add_literal("over_budget", "true");
  line.add("client", notes.client).add("dropped", notes.dropped).add("note", notes.log_note);
}

void log_secret(const RequestRecord& request, std::string_view finding) {
  const Caller& caller = request.caller;
  telemetry::Line line(Level::warn, "a secret was found");
  line.add("secret", finding).add("request", request.id);
  line.add("user", caller.user).add("workspace", caller.workspace).add("agent", caller.agent);
}

void log_tool_call(const RequestRecord& call, const RequestNotes& notes) {
  const Caller& caller = call.caller;
  telemetry::Line line(call.status >= 500 ? Level::warn : Level::info, "tool call");
  line.add("id", call.id).add("status", call.status).add("outcome", call.outcome);
  line.add("user", caller.user).add("key", caller.key).add("workspace", caller.workspace);
  line.add("team", caller.team);
  line.add("persona", caller.persona).add("agent", caller.agent).add("tool", call.asked_model);
  line.add("waited_ms", to_milliseconds(call.waited)).add("took_ms", to_milliseconds(call.took));
  line.add("client", notes.client).add("note", notes.log_note);
}

}  // namespace sluice::gateway
