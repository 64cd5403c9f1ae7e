#include "large_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

// A part of the context, or one tool's results, and how much it grew in a turn.
struct Growth {
  ContextPart part = ContextPart::system;
  std::string tool;
  Tokens tokens = 0;

  std::string title() const {
    constexpr std::array<std::string_view, context_part_names.size()> titles{
        "The system prompt", "Tools' definitions", "A message", "An answer", "Tools' results", "Attachments"};
    return tool.empty() ? std::string(titles.at(static_cast<std::size_t>(part))) : "Results of " + tool;
  }

  ToolSize size_in(const ContextRecord& context) const {
    if (tool.empty()) return {.tokens = context.sizes.at(static_cast<std::size_t>(part))};
    const std::vector<ToolSize> tools = tool_sizes(context.called);
    const auto found = std::ranges::find(tools, tool, &ToolSize::name);
    return found == tools.end() ? ToolSize() : *found;
  }
};

// Compares estimates, since two models may count the same history differently.
Growth largest_growth(const ContextRecord& before, const ContextRecord& after) {
  Growth largest;
  for (std::size_t part = 0; part < after.sizes.size(); ++part) {
    const Tokens grown = after.sizes.at(part) - before.sizes.at(part);
    if (grown > largest.tokens) largest = {static_cast<ContextPart>(part), "", grown};
  }
  // A tool is named if it has nearly all of the growth.
  Tokens to_beat = largest.tokens - largest.tokens / 10;
  const std::vector<ToolSize> earlier = tool_sizes(before.called);
  for (const ToolSize& tool : tool_sizes(after.called)) {
    const auto same = std::ranges::find(earlier, tool.name, &ToolSize::name);
    const Tokens grown = tool.tokens - (same == earlier.end() ? 0 : same->tokens);
    if (grown <= to_beat) continue;
    largest = {ContextPart::results, tool.name, grown};
    to_beat = grown;
  }
  return largest;
}

// How many of these turns, from the one that grew, still hold most of that growth. An agent that clears
// results keeps their calls and clears the oldest first. Anything else that shrinks loses its end.
std::size_t count_carriers(std::span<const RequestRecord> requests, std::span<const std::size_t> turns,
                           const Growth& growth) {
  const ToolSize at_first = growth.size_in(requests[turns.front()].context);
  const Tokens half = growth.tokens / 2;
  Tokens last = at_first.tokens;
  Tokens removed = 0;
  std::size_t count = 0;
  for (const std::size_t turn : turns) {
    const ToolSize now = growth.size_in(requests[turn].context);
    removed += std::max<Tokens>(0, std::exchange(last, now.tokens) - now.tokens);
    const bool is_gone = growth.tool.empty() ? now.tokens < at_first.tokens - half
                                             : now.calls < at_first.calls || removed > at_first.tokens - half;
    if (is_gone) break;
    ++count;
  }
  return count;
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
    const auto carriers = turns.subspan(turn, count_carriers(requests, turns.subspan(turn), growth));
    for (const std::size_t later : carriers) {
      const RequestRecord& carrier = requests[later];
      const Tokens end = std::min(carrier.input(), ContextView::scaled(carrier, estimated));
      const Tokens there = std::min(end, ContextView::scaled(carrier, growth.tokens));
      event.cost += cost_in(*carrier.answer(), {end - there, there});
    }
    event.text = fmt::format("{} added {}, which {} paid for.", growth.title(), counted(size, "token"),
                             counted(std::ssize(carriers), "request"));
  }
}

}  // namespace sluice::admin
