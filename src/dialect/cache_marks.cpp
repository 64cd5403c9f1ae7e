#include "cache_marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "request_indexer.hpp"

namespace sluice::dialect {
namespace {

using wire::Json;

constexpr std::string_view mark_json = R"({"type":"ephemeral"})";
constexpr wire::JsonNode mark_node{.end = mark_json.size(), .node_count = 1, .kind = wire::JsonKind::object};

// Calls `is_wanted` with each mark, until it returns true.
bool find_mark(Json holder, const auto& is_wanted) {
  if (!holder.is_object()) return false;
  const auto find_in = [&](Json inner) -> bool { return find_mark(inner, is_wanted); };
  return std::ranges::any_of(holder, [&](Json member) -> bool {
    if (member.key_is("cache_control")) return member && is_wanted(member);
    if (member.key_is("function") || member.key_is("source")) return find_in(member);
    const bool may_hold =
        member.is_array() && (member.key_is("content") || member.key_is("tool_calls") ||
                              member.key_is("messages") || member.key_is("system") || member.key_is("tools"));
    return may_hold && std::ranges::any_of(member, find_in);
  });
}

// A mark on empty text or on thinking is refused, and Chat relays document marks on text only.
bool takes_mark(Json block, Dialect dialect) {
  const Json type = block["type"];
  if (type.is("text")) return !is_blank(block["text"].escaped());
  return dialect == Dialect::anthropic && (type.is("tool_result") || type.is("image") || type.is("document"));
}

// The string itself, or the last block that takes a mark.
Json markable_end(Json content, Dialect dialect) {
  if (content.is_string()) return is_blank(content.escaped()) ? Json{} : content;
  Json found;
  for (const Json block : content) {
    if (takes_mark(block, dialect)) found = block;
  }
  return found;
}

void mark(Json place, wire::Splice& splice) {
  if (place.is_string()) {
    splice.wrap(place, R"([{"type":"text","text":)", fmt::format(R"(,"cache_control":{}}}])", mark_json));
  } else if (place.is_object()) {
    splice.set(place, "cache_control", std::string(mark_json));
  }
}

Json* last_mark_of(std::vector<Content>& content, Dialect provider) {
  const auto last = std::find_if(content.rbegin(), content.rend(), [&](const Content& part) {
    return part.is_text() || provider == Dialect::anthropic;
  });
  return last == content.rend() ? nullptr : &last->cache_mark;
}

}  // namespace

bool add_cache_marks(const Request& request, wire::Splice& splice) {
  const Json root = request.root();
  if (find_mark(root, [](Json) { return true; })) return false;
  const Dialect dialect = request.summary.endpoint.dialect;
  Json system_end = markable_end(root["system"], dialect);
  Json last_turn_end;
  Json end;
  for (const Json message : request.conversation) {
    const Piece::Kind kind = kind_of_role(message["role"]);
    if (kind == Piece::Kind::answer) {
      if (end) last_turn_end = std::exchange(end, {});
    } else if (const Json place = markable_end(message["content"], dialect)) {
      const bool is_leading_system = kind == Piece::Kind::system && !end && !last_turn_end;
      if (is_leading_system) {
        system_end = place;
      } else {
        end = place;
      }
    }
  }
  // A tool that is loaded later is not part of the prefix, and refuses a mark.
  const Json last_tool = dialect == Dialect::anthropic ? root["tools"].last() : Json{};
  if (last_tool.is_object() && !last_tool["defer_loading"].is_true()) mark(last_tool, splice);
  for (const Json place : {system_end, last_turn_end, end}) mark(place, splice);
  return true;
}

bool add_cache_marks(Conversation& conversation, Dialect provider) {
  if (std::exchange(conversation.has_cache_marks, true)) return false;
  Json* last_turn_end = nullptr;
  Json* end = nullptr;
  for (Turn& turn : conversation.turns) {
    if (turn.role == Role::assistant) {
      if (end != nullptr) last_turn_end = end;
      end = turn.calls.empty() ? nullptr : &turn.calls.back().result.cache_mark;
    } else if (Json* const place = last_mark_of(turn.content, provider)) {
      end = place;
    }
  }
  const bool marks_tools = provider == Dialect::anthropic && !conversation.tools.empty();
  for (Json* const place : {marks_tools ? &conversation.tools.back().cache_mark : nullptr,
                            last_mark_of(conversation.system, provider), last_turn_end, end}) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the node holds the length
    if (place != nullptr) *place = Json(mark_json.data(), &mark_node);
  }
  return true;
}

// All of them, since a longer lifetime may not follow a shorter one.
void lengthen_cache_marks(Json root, wire::Splice& splice) {
  find_mark(root, [&](Json control) {
    if (control.is_object()) splice.set(control, "ttl", R"("1h")");
    return false;
  });
}

}  // namespace sluice::dialect
