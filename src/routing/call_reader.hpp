#pragma once

#include <array>
#include <optional>
#include <span>

#include "sluice/dialect/request.hpp"

namespace sluice::routing {

// Says what a tool call did, by the signals of all agents and those of its own.
class CallReader {
 public:
  // `agent` may be null.
  CallReader(std::span<const dialect::Piece> pieces, const config::Signals& common,
             const config::Agent* agent);

  bool is_edit(const dialect::ToolCall& call) const;
  // Set if the call failed, to a hash that is the same when the same thing goes wrong again.
  std::optional<std::uint64_t> failure_of(const dialect::ToolCall& call) const;

 private:
  using Names = std::vector<std::string> config::Signals::*;
  using Patterns = std::vector<config::Signals::Pattern> config::Signals::*;

  bool is_among(Names names, std::string_view name) const;
  const config::Signals::Pattern* find(Patterns patterns, std::string_view text) const;
  std::optional<bool> has_exited_badly(std::string_view text) const;
  std::span<const config::Signals* const> signals() const { return std::span(signals_).first(count_); }

  std::span<const dialect::Piece> pieces_;
  std::array<const config::Signals*, 2> signals_;
  std::size_t count_;
};

}  // namespace sluice::routing
