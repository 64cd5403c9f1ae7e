#include "chat.hpp"

namespace sluice::dialect::chat {
namespace {

using config::TextPlace;
using wire::Json;

// Providers charge for an image by its size on screen, not by its bytes.
constexpr Tokens tokens_per_attachment = 1600;

std::optional<TextPlace> place_of(Json role) {
  if (role.is("user")) return TextPlace::user;
  if (role.is("system") || role.is("developer")) return TextPlace::system;
  return std::nullopt;
}

void survey_messages(Request& request) {
  std::size_t bytes = request.root()["tools"].raw().size();
  Tokens attachments = 0;
  for (const Json message : request.conversation) {
    const auto place = place_of(message["role"]);
    const auto add_text = [&](Json text) {
      bytes += text.escaped().bytes.size();
      if (place) request.texts.push_back({*place, text.escaped()});
    };
    const Json content = message["content"];
    if (content.is_string()) add_text(content);
    for (const Json part : content) {
      if (const Json text = part["text"]) {
        add_text(text);
      } else {
        ++attachments;
      }
    }
    bytes += message["tool_calls"].raw().size();
  }
  request.summary.estimated_input = estimate_tokens(bytes) + attachments * tokens_per_attachment;
}

}  // namespace

std::optional<std::string> survey(Request& request) {
  const Json root = request.root();
  const Json options = root["stream_options"];
  if (options && !options.is_object()) return "\"stream_options\" must be an object.";
  request.summary.wants_usage = !request.summary.stream || options["include_usage"].is_true();

  const Operation operation = request.summary.endpoint.operation;
  if (operation == Operation::converse) {
    request.conversation = root["messages"];
    if (!request.conversation.is_array()) return "The request needs \"messages\": a list of messages.";
    survey_messages(request);
    return std::nullopt;
  }
  const std::string field = operation == Operation::embed ? "input" : "prompt";
  request.conversation = root[field];
  if (!request.conversation) return "The request needs \"" + field + "\".";
  request.summary.estimated_input = estimate_tokens(request.conversation.raw().size());
  return std::nullopt;
}

}  // namespace sluice::dialect::chat
