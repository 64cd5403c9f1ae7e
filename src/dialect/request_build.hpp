#pragma once

#include "reasoning/reasoning_restore.hpp"
#include "sluice/dialect/exchange.hpp"

namespace sluice::dialect {

// The inputs for building one attempt's request, and what building it has found.
struct RequestBuild {
  const Request& request;
  const Headers& client_headers;
  const Target& target;
  std::optional<Tokens> cap;
  Dialect provider;
  ReasoningRestore reasoning_restore;

  std::vector<std::string> dropped;
  std::string_view beta;  // an anthropic-beta value that the body needs
  bool has_added_marks = false;

  const config::Quirks& quirks() const { return target.model.quirks; }
  bool is_same_dialect() const { return provider == request.summary.endpoint.dialect; }
  // Whether a quirk may remove content. Within one dialect the client knows as much as a name pattern does.
  bool may_remove(bool is_presumed) const { return !is_presumed || !is_same_dialect(); }
  bool refuses(std::string_view param) const;
  bool client_sets(std::string_view param) const;
  bool is_in_path(std::string_view field) const;
  // Whether the reasoning that the client sent back must be taken out.
  bool refuses_reasoning() const;
  bool adds_cache_marks() const;
  // The route's settings. Neither applies to a request that generates no answer, such as an embedding.
  std::optional<config::Thinking> route_thinking() const;
  std::span<const config::Param> route_params() const;

  // Records something that could not be sent to the model. Each name is kept once, in a form that is safe in
  // a header.
  void drop(std::string_view name);
};

}  // namespace sluice::dialect
