#pragma once

#include "reasoning_restore.hpp"
#include "sluice/dialect/exchange.hpp"

namespace sluice::dialect {

// What is known while one attempt's request is being shaped, and what shaping it has found.
struct RequestBuild {
  const Request& request;
  const Headers& client_headers;
  const Target& target;
  std::optional<Tokens> cap;
  ReasoningRestore reasoning_restore;

  std::vector<std::string> dropped;
  std::string_view beta;  // an anthropic-beta value that the body needs

  const config::Quirks& quirks() const { return target.model.quirks; }
  bool refuses(std::string_view param) const;
  bool adds_cache_marks(Dialect provider) const;
  // What the route sets. Neither applies to a request that makes no answer.
  std::optional<config::Thinking> route_thinking() const;
  std::span<const config::Param> route_params() const;

  // Names something that the model could not be given: once, and in a form that is safe in a header.
  void drop(std::string_view name);
};

}  // namespace sluice::dialect
