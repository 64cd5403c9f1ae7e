#include "sluice/admin/cost_shares.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sluice/admin/context_view.hpp"

namespace sluice::admin {
namespace {

// By part and tool.
using Shares = std::map<std::pair<std::string_view, std::string>, Money>;

constexpr std::size_t most_shares = 64;

// What no part takes is input that the provider holds, or a row without sizes.
void add_input_cost(const RequestRecord& request, Money cost, Shares& shares) {
  const ContextView context(request);
  Tokens tokens_left = context.total();
  const auto add = [&](ContextPart part, const std::string& tool, Tokens tokens) {
    if (tokens <= 0) return;
    const Money share =
        Money::from_nanos(static_cast<std::int64_t>(WideInteger{cost.nanos()} * tokens / tokens_left));
    std::pair key(context_part_names.at(static_cast<std::size_t>(part)), tool);
    if (shares.size() >= most_shares && !shares.contains(key)) key.second.clear();
    shares[key] += share;
    cost = cost - share;
    tokens_left -= tokens;
  };
  ContextSizes sizes = context.sizes;
  for (const ToolSize& tool : context.tools) {
    add(ContextPart::results, tool.name, tool.tokens);
    sizes.at(static_cast<std::size_t>(ContextPart::results)) -= tool.tokens;
  }
  for (std::size_t part = 0; part < sizes.size(); ++part)
    add(static_cast<ContextPart>(part), "", sizes.at(part));
  shares[{"other", ""}] += cost;
}

}  // namespace

std::vector<CostShare> cost_shares(std::span<const RequestRecord> requests) {
  Shares shares;
  for (const RequestRecord& request : requests) {
    shares[{"failed", ""}] += request.lost_cost();
    const AttemptRecord* const answer = request.answer();
    if (answer == nullptr) continue;
    const Money answered = answer->cost.value_or(Money());
    // A provider's own figure may be less than the rates give.
    const Money output =
        std::min(answered, cost_of({.output = answer->usage.output}, answer->rates.value_or(Rates())));
    shares[{"output", ""}] += output;
    add_input_cost(request, answered - output, shares);
  }
  std::vector<CostShare> all;
  for (const auto& [key, cost] : shares) {
    if (cost > Money()) all.push_back({key.first, key.second, cost});
  }
  std::ranges::sort(all, {}, [](const CostShare& share) {
    return std::tuple(-share.cost.nanos(), share.part, std::string_view(share.tool));
  });
  return all;
}

}  // namespace sluice::admin
