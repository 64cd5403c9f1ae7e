#include "sluice/admin/context_view.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace sluice::admin {
namespace {

// Rounds the running sum, so that the parts add up to `to` exactly.
class Scale {
 public:
  Scale(Tokens from, Tokens to) : from_(std::max<Tokens>(from, 1)), to_(to) {}

  Tokens next(Tokens size) {
    const Tokens before = scaled(sum_);
    return scaled(sum_ += size) - before;
  }

 private:
  Tokens scaled(Tokens size) const {
    return static_cast<Tokens>((WideInteger{size} * to_ + from_ / 2) / from_);
  }

  Tokens from_;
  Tokens to_;
  Tokens sum_ = 0;
};

// A provider that holds a part of the input counts that too, so the rest keeps its estimate.
Scale scale_of(const RequestRecord& request) {
  const Tokens estimated = request.context.total();
  const Tokens counted = request.input();
  const bool keeps_estimate = counted == 0 || (request.context.has_unseen && counted > estimated);
  return {estimated, keeps_estimate ? estimated : counted};
}

void sort_largest_first(std::vector<ToolSize>& tools) {
  std::ranges::sort(
      tools, {}, [](const ToolSize& tool) { return std::pair(-tool.tokens, std::string_view(tool.name)); });
}

}  // namespace

ContextView::ContextView(const RequestRecord& request) : tools(tool_sizes(request.context.called)) {
  Scale of_parts = scale_of(request);
  std::ranges::transform(request.context.sizes, sizes.begin(),
                         [&](Tokens size) { return of_parts.next(size); });
  if (request.context.has_unseen) unseen = std::max<Tokens>(0, request.input() - total());

  // A result whose call is not known has no tool, so the tools may add up to less.
  const Tokens results = request.context.sizes.at(static_cast<std::size_t>(ContextPart::results));
  const Tokens named = std::transform_reduce(tools.begin(), tools.end(), Tokens{}, std::plus{},
                                             [](const ToolSize& tool) { return tool.tokens; });
  Scale of_tools(std::max(results, named), size_of(ContextPart::results));
  for (ToolSize& tool : tools) tool.tokens = of_tools.next(tool.tokens);
  sort_largest_first(tools);
}

Tokens ContextView::scaled(const RequestRecord& request, Tokens estimate) {
  return scale_of(request).next(estimate);
}

Tokens ContextView::total() const {
  return std::reduce(sizes.begin(), sizes.end(), unseen);
}

JsonValue ContextView::json() const {
  JsonValue json = JsonValue::object();
  for (std::size_t part = 0; part < sizes.size(); ++part)
    json.add(context_part_names.at(part), sizes.at(part));
  return json;
}

std::vector<ToolSize> unused_tools(std::span<const RequestRecord> requests) {
  std::map<std::string, Tokens> offered;
  for (const RequestRecord& request : requests) {
    if (request.role() != RequestRole::turn) continue;
    Scale scale = scale_of(request);
    for (const ToolSize& tool : tool_sizes(request.context.offered)) {
      if (offered.size() < ContextRecord::most_offered) offered[tool.name] = scale.next(tool.tokens);
    }
  }
  for (const RequestRecord& request : requests) {
    for (const ToolSize& tool : tool_sizes(request.context.called)) offered.erase(tool.name);
  }
  std::vector<ToolSize> unused;
  unused.reserve(offered.size());
  for (const auto& [name, tokens] : offered) unused.push_back({name, tokens});
  sort_largest_first(unused);
  return unused;
}

}  // namespace sluice::admin
