#pragma once

#include <span>
#include <vector>

#include "sluice/core/json_value.hpp"
#include "sluice/core/record.hpp"

namespace sluice::admin {

// What filled a request's input, scaled so that it adds up to the provider's count where there is one.
struct ContextView {
  ContextSizes sizes{};
  Tokens unseen = 0;            // what the provider holds
  std::vector<ToolSize> tools;  // their results, the largest first

  explicit ContextView(const RequestRecord& request);

  // An estimate of some of the request's tokens, on the same scale.
  static Tokens scaled(const RequestRecord& request, Tokens estimate);

  Tokens size_of(ContextPart part) const { return sizes.at(static_cast<std::size_t>(part)); }
  Tokens total() const;
  JsonValue json() const;
};

// The tools that these turns offered and none of these requests called, the largest definition first.
std::vector<ToolSize> unused_tools(std::span<const RequestRecord> requests);

}  // namespace sluice::admin
