#include "request_indexer.hpp"

#include <span>

#include "sluice/core/text.hpp"

namespace sluice::dialect {

using config::TextPlace;
using wire::Json;
using Kind = Piece::Kind;

Kind kind_of_role(Json role) {
  if (role.is("assistant")) return Kind::answer;
  if (role.is("tool") || role.is("function")) return Kind::result;
  return role.is("system") || role.is("developer") ? Kind::system : Kind::user;
}

bool is_blank(Escaped text) {
  std::string_view rest = text.bytes;
  while (rest.starts_with(' ') || rest.starts_with("\\n") || rest.starts_with("\\r") ||
         rest.starts_with("\\t")) {
    rest.remove_prefix(rest[0] == ' ' ? 1 : 2);
  }
  return rest.empty();
}

bool is_billing_header(Escaped text) {
  return text.bytes.starts_with("x-anthropic-billing-header:");
}

RequestIndexer::RequestIndexer(Request& request) : request_(&request) {
  constexpr std::size_t usual_bytes_per_piece = 512;
  request.pieces.reserve(8 + request.body.size() / usual_bytes_per_piece);
}

void RequestIndexer::add_content(Json content, Kind kind) {
  if (kind == Kind::result && content.is_object()) {
    add(kind, content.raw());
    return;
  }
  if (content.is_string()) {
    add_part(content, kind);
  } else if (kind == Kind::result && content.empty()) {
    add(kind, {});
  }
  for (const Json part : content) add_part(part, kind);
}

void RequestIndexer::add_part(Json part, Kind kind) {
  const Json text = part.is_string() ? part : part["text"];
  estimate_.note_cache_mark(part);
  if (kind == Kind::system && part["cache_control"]) request_->has_system_mark = true;
  if (kind == Kind::user || kind == Kind::answer) ++request_->blocks;
  if (!text) {
    const std::size_t before = estimate_.weight();
    estimate_.add_attachment(part);
    weight_of(ContextPart::attachments) += estimate_.weight() - before;
    request_->pieces.push_back({kind, part["source"].or_else(part["image_url"]).or_else(part).raw()});
    return;
  }
  if (kind != Kind::system || !is_billing_header(text.escaped())) add(kind, text.escaped().bytes);
  if (kind == Kind::system) request_->texts.push_back({TextPlace::system, text.escaped()});
  if (kind == Kind::user) request_->texts.push_back({TextPlace::user, text.escaped()});
}

void RequestIndexer::note_call(Json id, Json name, Json arguments) {
  std::vector<ToolCall>& calls = request_->calls;
  const std::vector<Piece>& pieces = request_->pieces;
  const bool joins_last = !calls.empty() && !pieces.empty() && pieces.back().kind == Kind::call;
  if (!joins_last) next_unanswered_ = calls.size();
  const auto answer = joins_last ? calls.back().answer : static_cast<std::uint32_t>(pieces.size());
  calls.push_back({id.escaped().bytes, name.escaped().bytes, arguments.raw(), answer});
  ++request_->blocks;
}

// Results nearly always come in the order of their calls, so the search is short.
void RequestIndexer::add_result(Json id, Json content, bool is_error) {
  constexpr std::size_t most_searched = 64;
  const auto first = static_cast<std::uint32_t>(request_->pieces.size());
  const std::size_t weight_before = weight_of(ContextPart::results);
  add_content(content, Kind::result);
  ++request_->blocks;

  std::span<ToolCall> open = std::span(request_->calls).subspan(next_unanswered_);
  open = open.first(std::min(open.size(), most_searched));
  const auto call = std::ranges::find(open, id.escaped().bytes, &ToolCall::id);
  if (call == open.end()) return;
  call->result = first;
  call->result_end = static_cast<std::uint32_t>(request_->pieces.size());
  call->result_weight = static_cast<std::uint32_t>(weight_of(ContextPart::results) - weight_before);
  call->is_error = is_error;
  if (call == open.begin()) ++next_unanswered_;
}

void RequestIndexer::add_tools(Json root) {
  const Json tools = root["tools"];
  add_json(tools, Kind::tools);
  estimate_.note_cache_mark(root);
  estimate_.note_cache_options(root);
  for (const Json tool : tools) estimate_.note_cache_mark(tool);
}

}  // namespace sluice::dialect
