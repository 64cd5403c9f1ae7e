#include "gateway/cluster/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "gateway/accounting/model_health.hpp"
#include "gateway/inference/conversation_store.hpp"
#include "gateway/inference/mark_store.hpp"
#include "sluice/core/text.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using cluster::PeerMessage;
using KeyId = limits::Health::KeyId;

// Nodes of different versions share these numbers. The names are for the log.
enum class MessageKind : std::uint8_t {
  rest,
  key,
  workspace,
  overflow,
  state,
  count,
  disabled,
  connected,
  location,
  marks,
  refresh
};
constexpr std::array<std::string_view, 11> kind_names{"rest",     "key",   "workspace", "overflow",
                                                      "trail",    "count", "disabled",  "connected",
                                                      "location", "marks", "refresh"};

PeerMessage make_message(MessageKind kind, std::vector<std::uint64_t> numbers, std::string text = "") {
  return {static_cast<std::uint64_t>(kind), std::move(numbers), std::move(text)};
}

// The same list of fields serves for writing and for reading.
void visit_fields(KeyedState& keyed, std::int64_t& nanos_since_moved, const auto& visit) {
  routing::ConversationState& state = keyed.state;
  routing::Outline& outline = state.outline;
  visit(keyed.name, keyed.name_and_opening, keyed.is_opening, state.first_model, state.model,
        state.provider_key, state.cacheable, nanos_since_moved, state.fell_back_again, state.has_returned,
        state.stayed_on_fallback, state.loop_has_reasoning, state.settings);
  visit(outline.tools, outline.system, outline.history, outline.length, outline.keeps_history,
        outline.has_answer, outline.in_tool_loop, outline.repeats);
}

// Older nodes refuse further numbers, so later fields go in the text, of which each version reads the start.
void visit_later_fields(routing::ConversationState& state, std::int64_t& nanos_since_sent,
                        std::int64_t& lifetime_nanos, const auto& visit) {
  visit(state.restored.answers, state.restored.hash, state.deployment);
  visit(state.thread, state.turns, state.asked, state.stage.stage, state.stage.usual_output,
        state.stage.last_has_reasoning, nanos_since_sent, lifetime_nanos, state.cache.is_long, state.reused,
        state.awaits_tool, state.may_be_kept_warm, state.warms_itself, state.refused_refresh, state.input,
        state.has_cached, state.has_added_marks);
}

void read_later_fields(const std::string& text, TimePoint written, routing::ConversationState& state) {
  std::int64_t nanos_since_sent = 0;
  std::int64_t lifetime_nanos = Duration(5min).count();
  std::istringstream numbers(text);
  const auto read = [&]<class Field>(Field& field) {
    if (std::uint64_t number = 0; numbers >> number) field = static_cast<Field>(number);
  };
  visit_later_fields(state, nanos_since_sent, lifetime_nanos, [&](auto&... fields) { (read(fields), ...); });
  state.cache.sent = written - std::clamp(Duration(nanos_since_sent), Duration(), longest_duration);
  state.cache.last_used = state.cache.sent;
  state.cache.lifetime = std::clamp<Duration>(Duration(lifetime_nanos), 100ms, 24h);
}

std::optional<KeyedState> read_state(const PeerMessage& message, TimePoint written) {
  KeyedState keyed;
  std::int64_t nanos_since_moved = 0;
  std::size_t next = 0;
  const auto read = [&]<class Field>(Field& field) {
    if (next < message.numbers.size()) field = static_cast<Field>(message.numbers[next]);
    ++next;
  };
  visit_fields(keyed, nanos_since_moved, [&](auto&... fields) { (read(fields), ...); });
  if (next != message.numbers.size()) return std::nullopt;
  read_later_fields(message.text, written, keyed.state);
  keyed.state.moved_at = written - std::clamp(Duration(nanos_since_moved), Duration(), longest_duration);
  return keyed;
}

void import_rest(const PeerMessage& message, TimePoint written, const config::Config& config,
                 ModelHealth& health) {
  const auto longest = static_cast<std::uint64_t>(limits::Health::longest_rest.count());
  const TimePoint until = written + Duration(std::min(message.numbers[1], longest));
  if (until <= Clock::now()) return;
  if (const auto model = config.catalogue.find_deployment(message.text))
    health.rest(*model, KeyId{message.numbers[0]}, until);
}

// The provider's own words may quote the prompt, so they stay on the node that received them.
Failure overflow_on_another_node() {
  return {.code = ErrorCode::context_length_exceeded,
          .message = "prompt is too long: maximum context length exceeded. Shorten the conversation.",
          .final = true};
}

}  // namespace

PeerMessage rest_message(const config::Model& model, KeyId key, Duration rest) {
  return make_message(MessageKind::rest,
                      {static_cast<std::uint64_t>(key), static_cast<std::uint64_t>(rest.count())},
                      model.id());
}

PeerMessage key_message(std::uint64_t moved_conversation, KeyId key) {
  return make_message(MessageKind::key, {moved_conversation, static_cast<std::uint64_t>(key)});
}

PeerMessage workspace_message(std::uint64_t conversation, std::string workspace) {
  return make_message(MessageKind::workspace, {conversation}, std::move(workspace));
}

PeerMessage overflow_message(std::uint64_t conversation, std::uint64_t content_hash) {
  return make_message(MessageKind::overflow, {conversation, content_hash});
}

PeerMessage state_message(const KeyedState& keyed, TimePoint now) {
  KeyedState copy = keyed;
  std::int64_t nanos_since_moved = (now - keyed.state.moved_at).count();
  std::vector<std::uint64_t> numbers;
  visit_fields(copy, nanos_since_moved, [&](auto&... fields) {
    numbers.insert(numbers.end(), {static_cast<std::uint64_t>(fields)...});
  });
  std::int64_t nanos_since_sent = (now - keyed.state.cache.sent).count();
  std::int64_t lifetime_nanos = keyed.state.cache.lifetime.count();
  std::string text;
  visit_later_fields(copy.state, nanos_since_sent, lifetime_nanos, [&](auto&... fields) {
    ((text += fmt::format("{} ", static_cast<std::uint64_t>(fields))), ...);
  });
  return make_message(MessageKind::state, std::move(numbers), std::move(text));
}

PeerMessage refresh_message(const TurnKey& key, bool was_refused) {
  return make_message(MessageKind::refresh, {key.name, key.name_and_opening, key.thread, key.turn,
                                             static_cast<std::uint64_t>(was_refused)});
}

PeerMessage count_message(std::uint64_t history, const routing::InputCount& count) {
  return make_message(MessageKind::count, {history, static_cast<std::uint64_t>(count.counted),
                                           static_cast<std::uint64_t>(count.estimated),
                                           static_cast<std::uint64_t>(count.unseen_inputs)});
}

PeerMessage disabled_message(std::string scope, limits::DisabledList::Entry entry) {
  return make_message(MessageKind::disabled,
                      {static_cast<std::uint64_t>(entry.changed.time_since_epoch().count()),
                       static_cast<std::uint64_t>(entry.until.time_since_epoch().count())},
                      std::move(scope));
}

PeerMessage location_message(std::uint64_t conversation, const Location& location) {
  return make_message(MessageKind::location, {conversation, location.repository.size()},
                      location.repository + location.directory);
}

PeerMessage marks_message(std::vector<std::uint64_t> users_and_marks) {
  return make_message(MessageKind::marks, std::move(users_and_marks));
}

PeerMessage connected_message() {
  return make_message(MessageKind::connected, {});
}

void import_message(const PeerMessage& message, TimePoint written, const config::Config& config,
                    const SharedState& state) {
  const auto& [health, conversations, disabled, marks] = state;
  if (message.kind >= kind_names.size()) return;
  const std::vector<std::uint64_t>& numbers = message.numbers;
  switch (static_cast<MessageKind>(message.kind)) {
    case MessageKind::rest:
      if (numbers.size() != 2) return;
      import_rest(message, written, config, health);
      break;
    case MessageKind::key:
      if (numbers.size() != 2) return;
      health.keep_key(numbers[0], KeyId{numbers[1]});
      break;
    case MessageKind::workspace:
      if (numbers.size() != 1) return;
      conversations.import_workspace(numbers[0], printable(message.text, Caller::longest_name));
      break;
    case MessageKind::overflow:
      if (numbers.size() != 2) return;
      conversations.import_overflow(numbers[0], numbers[1], overflow_on_another_node(), written);
      break;
    case MessageKind::disabled:
      if (numbers.size() != 2) return;
      disabled.import(message.text, {WallTime(Duration(numbers[0])), WallTime(Duration(numbers[1]))});
      break;
    case MessageKind::connected:
      disabled.broadcast_all();
      marks.broadcast_recent();
      break;
    case MessageKind::location:
      if (numbers.size() != 2 || numbers[1] > message.text.size()) return;
      conversations.import_location(numbers[0],
                                    {printable(message.text.substr(0, numbers[1]), Caller::longest_name),
                                     message.text.substr(numbers[1], Location::longest_directory)});
      break;
    case MessageKind::marks: marks.import(numbers); break;
    case MessageKind::refresh:
      if (numbers.size() != 5) return;
      conversations.import_refresh({numbers[0], numbers[1], numbers[2], numbers[3]},
                                   numbers[4] == 0 ? std::optional(written) : std::nullopt);
      break;
    case MessageKind::count: {
      if (numbers.size() != 4) return;
      const auto at = [&](std::size_t i) {
        return static_cast<Tokens>(std::min<std::uint64_t>(numbers[i], most_tokens));
      };
      conversations.import_count(numbers[0], {at(1), at(2), at(3)});
      break;
    }
    case MessageKind::state: {
      const std::optional<KeyedState> keyed = read_state(message, written);
      if (!keyed) return;
      conversations.import_state(*keyed);
      break;
    }
  }
  telemetry::Line(telemetry::Level::debug, "heard from another node")
      .add("note", kind_names.at(message.kind));
}

}  // namespace sluice::gateway
