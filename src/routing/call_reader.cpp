#include "call_reader.hpp"

#include <algorithm>

#include "agent_notes.hpp"
#include "sluice/core/text.hpp"

namespace sluice::routing {

namespace {

using config::Signals;

// A command says early what it does, and its output says at either end how it went.
constexpr std::size_t bytes_read = 1024;

bool fits_pattern(const Signals::Pattern& parts, std::string_view text) {
  if (parts.empty() || !text.starts_with(parts.front())) return false;
  for (const std::string& part : parts) {
    const std::size_t at = part.empty() ? 0 : find_text(text, part);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return true;
}

std::string ends_of(std::span<const dialect::Piece> result) {
  const std::string_view first = result.front().bytes;
  const std::string_view last = result.back().bytes;
  const std::size_t unread =
      result.size() > 1 ? last.size() : last.size() - std::min(last.size(), bytes_read);
  return std::string(first.substr(0, bytes_read))
      .append(last.substr(last.size() - std::min(unread, bytes_read)));
}

}  // namespace

CallReader::CallReader(std::span<const dialect::Piece> pieces, const Signals& common,
                       const config::Agent* agent)
    : pieces_(pieces),
      signals_{&common, agent == nullptr ? nullptr : &agent->signals},
      count_(agent == nullptr ? 1 : 2) {}

bool CallReader::is_edit(const dialect::ToolCall& call) const {
  if (is_among(&Signals::edit_tools, call.name)) return true;
  if (!is_among(&Signals::shell_tools, call.name)) return false;
  const std::string_view command = call.arguments.substr(0, bytes_read);
  return find(&Signals::edit_commands, command) != nullptr &&
         find(&Signals::scratch_commands, command) == nullptr;
}

// Only a command's output is searched for the errors of programs, since any file that is read may quote one.
std::optional<std::uint64_t> CallReader::failure_of(const dialect::ToolCall& call) const {
  if (call.result_end <= call.result) return std::nullopt;
  const std::string text = ends_of(pieces_.subspan(call.result, call.result_end - call.result));
  const bool is_command = is_among(&Signals::shell_tools, call.name);
  const Signals::Pattern* const named = is_command ? find(&Signals::command_errors, text) : nullptr;
  const bool has_failed = call.is_error || find(&Signals::errors, text) != nullptr ||
                          (is_command && has_exited_badly(text).value_or(named != nullptr));
  if (!has_failed) return std::nullopt;

  // A command's output has times and counts in it, which differ on every run.
  if (named != nullptr) return stable_hash(named->back());
  return stable_hash(is_command ? call.arguments : bare_result(text).substr(0, 64), stable_hash(call.name));
}

bool CallReader::is_among(Names names, std::string_view name) const {
  return std::ranges::any_of(signals(), [&](const Signals* each) {
    return std::ranges::any_of(each->*names,
                               [&](const std::string& known) { return equals_ignoring_case(known, name); });
  });
}

const Signals::Pattern* CallReader::find(Patterns patterns, std::string_view text) const {
  for (const Signals* each : signals()) {
    for (const Signals::Pattern& pattern : each->*patterns) {
      if (fits_pattern(pattern, text)) return &pattern;
    }
  }
  return nullptr;
}

// Nothing if the text gives no status.
std::optional<bool> CallReader::has_exited_badly(std::string_view text) const {
  for (const Signals* each : signals()) {
    for (const std::string& words : each->exit_codes) {
      const std::size_t at = find_text(text, words);
      const std::string_view status =
          at == std::string_view::npos ? "" : trim(text.substr(at + words.size()));
      if (!status.empty() && (is_digit(status[0]) || status[0] == '-')) return status[0] != '0';
    }
  }
  return std::nullopt;
}

}  // namespace sluice::routing
