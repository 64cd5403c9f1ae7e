#include "notes.hpp"

#include "conversation.hpp"
#include "sluice/core/text.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

using cluster::PeerMessage;
using KeyId = limits::Health::KeyId;

// Nodes of different versions share these numbers.
enum class MessageKind : std::uint8_t { rest, key, workspace, overflow, trail };
constexpr std::array<std::string_view, 5> kind_names{"rest", "key", "workspace", "overflow", "trail"};

PeerMessage note_of(MessageKind kind, std::vector<std::uint64_t> numbers, std::string text = "") {
  return {static_cast<std::uint64_t>(kind), std::move(numbers), std::move(text)};
}

// One list of a trail's fields serves for writing and for reading.
void visit_fields(NamedTrail& named, std::int64_t& nanos_since_moved, const auto& visit) {
  routing::ConversationState& trail = named.trail;
  routing::Outline& outline = trail.outline;
  visit(named.name, named.name_and_opening, named.is_opening, trail.first_model, trail.model,
        trail.provider_key, trail.cacheable, nanos_since_moved, trail.fell_back_again, trail.has_returned,
        trail.stayed_on_fallback, trail.loop_has_reasoning, trail.settings);
  visit(outline.tools, outline.system, outline.history, outline.length, outline.keeps_history,
        outline.has_answer, outline.in_tool_loop, outline.repeats);
}

bool hear_trail(Services& services, const PeerMessage& note, TimePoint written) {
  NamedTrail named;
  std::int64_t nanos_since_moved = 0;
  std::size_t next = 0;
  const auto read = [&]<class Field>(Field& field) {
    if (next < note.numbers.size()) field = static_cast<Field>(note.numbers[next]);
    ++next;
  };
  visit_fields(named, nanos_since_moved, [&](auto&... fields) { (read(fields), ...); });
  if (next != note.numbers.size()) return false;
  named.trail.moved_at = written - std::clamp(Duration(nanos_since_moved), Duration(), longest_duration);
  keep(services.trails, named);
  return true;
}

void hear_rest(Services& services, const PeerMessage& note, TimePoint written) {
  const auto longest = static_cast<std::uint64_t>(limits::Health::longest_rest.count());
  const TimePoint until = written + Duration(std::min(note.numbers[1], longest));
  if (until <= Clock::now()) return;
  if (const auto model = services.snapshot()->config().catalogue.find(note.text))
    services.health.rest(*model, KeyId{note.numbers[0]}, until);
}

// The provider's own words may quote the prompt, so they stay on the node that heard them.
Failure overflow_heard_of() {
  return {.code = ErrorCode::context_length_exceeded,
          .message = "prompt is too long: maximum context length exceeded. Shorten the conversation.",
          .final = true};
}

bool take_in(Services& services, MessageKind kind, const PeerMessage& note, TimePoint written) {
  const std::vector<std::uint64_t>& numbers = note.numbers;
  if (kind == MessageKind::trail) return hear_trail(services, note, written);
  if (numbers.size() != (kind == MessageKind::workspace ? 1 : 2)) return false;
  if (kind == MessageKind::rest) {
    hear_rest(services, note, written);
  } else if (kind == MessageKind::key) {
    services.health.keep_key(numbers[0], KeyId{numbers[1]});
  } else if (kind == MessageKind::workspace) {
    services.workspace_of_conversation.put(numbers[0], printable(note.text, Caller::longest_name));
  } else {
    services.late_overflows.put(
        numbers[0], {numbers[1], written + Services::LateOverflow::lifetime, overflow_heard_of()});
  }
  return true;
}

}  // namespace

PeerMessage rest_note(const config::Model& model, KeyId key, Duration rest) {
  return note_of(MessageKind::rest,
                 {static_cast<std::uint64_t>(key), static_cast<std::uint64_t>(rest.count())}, model.name);
}

PeerMessage key_note(std::uint64_t moved_conversation, KeyId key) {
  return note_of(MessageKind::key, {moved_conversation, static_cast<std::uint64_t>(key)});
}

PeerMessage workspace_note(std::uint64_t conversation, std::string workspace) {
  return note_of(MessageKind::workspace, {conversation}, std::move(workspace));
}

PeerMessage overflow_note(std::uint64_t conversation, std::uint64_t content_hash) {
  return note_of(MessageKind::overflow, {conversation, content_hash});
}

PeerMessage trail_note(const NamedTrail& named, TimePoint now) {
  NamedTrail copy = named;
  std::int64_t nanos_since_moved = (now - named.trail.moved_at).count();
  std::vector<std::uint64_t> numbers;
  visit_fields(copy, nanos_since_moved, [&](auto&... fields) {
    numbers.insert(numbers.end(), {static_cast<std::uint64_t>(fields)...});
  });
  return note_of(MessageKind::trail, std::move(numbers));
}

void hear(Services& services, const PeerMessage& note, TimePoint written) {
  if (note.kind < kind_names.size() && take_in(services, static_cast<MessageKind>(note.kind), note, written))
    telemetry::Line(telemetry::Level::debug, "heard from another node").add("note", kind_names.at(note.kind));
}

}  // namespace sluice::gateway
