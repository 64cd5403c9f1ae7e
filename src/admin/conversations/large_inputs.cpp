#include "large_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/admin/context_view.hpp"
#include "sluice/admin/wording.hpp"

namespace sluice::admin {
namespace {

constexpr Tokens least_large_input = 10'000;

// A run of the input. A cache holds a prefix, so its place says whether it was read from there.
struct TokenRange {
  Tokens start = 0;
  Tokens size = 0;
};

Money cost_in(const AttemptRecord& answer, TokenRange range) {
  if (!answer.rates) return {};
  const Usage& usage = answer.usage;
  const Tokens cached = std::clamp<Tokens>(usage.cached - range.start, 0, range.size);
  const Tokens written =
      std::clamp<Tokens>(usage.cached + usage.cache_write - range.start, cached, range.size) - cached;
  return cost_of({.input = range.size,
                  .cached = cached,
                  .cache_write = written,
                  .cache_write_long = std::min(written, usage.cache_write_long)},
                 *answer.rates);
}

struct Growth {
  std::string source;
  Tokens tokens = 0;
};

// Compares estimates, since two models may count the same history differently.
Growth largest_growth(const ContextRecord& before, const ContextRecord& after) {
  constexpr std::array<std::string_view, context_part_names.size()> sources{
      "The system prompt", "Tools' definitions", "A message", "An answer", "Tools' results", "Attachments"};
  Growth largest;
  for (std::size_t part = 0; part < sources.size(); ++part) {
    const Tokens grown = after.sizes.at(part) - before.sizes.at(part);
    if (grown > largest.tokens) largest = {std::string(sources.at(part)), grown};
  }
  const std::vector<ToolSize> earlier = tool_sizes(before.called);
  for (const ToolSize& tool : tool_sizes(after.called)) {
    const auto same = std::ranges::find(earlier, tool.name, &ToolSize::name);
    const Tokens grown = tool.tokens - (same == earlier.end() ? 0 : same->tokens);
    if (grown > largest.tokens - largest.tokens / 10) return {"Results of " + tool.name, grown};
  }
  return largest;
}

}  // namespace

void add_large_inputs(std::span<const RequestRecord> requests, std::span<const std::size_t> turns,
                      std::vector<Event>& events) {
  for (std::size_t turn = 1; turn < turns.size(); ++turn) {
    const RequestRecord& before = requests[turns[turn - 1]];
    const RequestRecord& request = requests[turns[turn]];
    const Tokens estimated = request.context.total();
    if (estimated == 0 || before.context.total() == 0) continue;
    const Growth growth = largest_growth(before.context, request.context);
    const Tokens size = ContextView::scaled(request, growth.tokens);
    if (size < least_large_input) continue;

    Event& event = events.emplace_back(Event{Event::Kind::large_input, turns[turn]});
    std::int64_t carried = 0;
    for (const std::size_t later : turns.subspan(turn)) {
      const RequestRecord& carrier = requests[later];
      if (carrier.context.total() < estimated - growth.tokens / 2) break;
      const Tokens end = std::min(carrier.input(), ContextView::scaled(carrier, estimated));
      const Tokens there = std::min(end, ContextView::scaled(carrier, growth.tokens));
      event.cost += cost_in(*carrier.answer(), {end - there, there});
      ++carried;
    }
    event.text = fmt::format("{} added {}, which {} paid for.", growth.source, counted(size, "token"),
                             counted(carried, "request"));
  }
}

}  // namespace sluice::admin
