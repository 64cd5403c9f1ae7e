#include "../neutral/arguments.hpp"
#include "../request_indexer.hpp"
#include "chat.hpp"

namespace sluice::dialect::chat {
namespace {

using wire::Json;

// This runs for hundreds of messages a request, so it passes over their members once.
void index_message(Json message, Request& request, RequestIndexer& indexer) {
  Json role;
  Json content;
  Json calls;
  Json answered_call;
  for (const Json member : message) {
    if (member.key_is("role")) {
      role = member;
    } else if (member.key_is("content")) {
      content = member;
    } else if (member.key_is("tool_calls")) {
      calls = member;
    } else if (member.key_is("tool_call_id")) {
      answered_call = member;
    } else if (member.key_is("reasoning_content")) {
      indexer.count_bytes(member, ContextPart::assistant);
    }
  }
  if (const Piece::Kind kind = kind_of_role(role); kind == Piece::Kind::result) {
    indexer.add_result(answered_call, content);
  } else {
    indexer.add_content(content, kind);
  }
  for (const Json call : calls) {
    const Json function = call["function"].or_else(call);
    const Json arguments = function["arguments"];
    indexer.note_call(call["id"], function["name"], arguments);
    indexer.add_json(function, Piece::Kind::call);
    if (!is_in_braces(arguments.escaped())) request.has_cut_arguments = true;
  }
}

void index_messages(Request& request) {
  RequestIndexer indexer(request);
  indexer.add_tools(request.root());
  indexer.count_bytes(request.root()["response_format"], ContextPart::system);
  for (const Json message : request.conversation) index_message(message, request, indexer);
  indexer.estimate().write_to(request.summary);
}

}  // namespace

std::optional<std::string> index_request(Request& request) {
  const Json root = request.root();
  const Json options = root["stream_options"];
  if (options && !options.is_object()) return "\"stream_options\" must be an object.";
  request.summary.wants_usage = !request.summary.stream || options["include_usage"].is_true();

  const Operation operation = request.summary.endpoint.operation;
  if (operation == Operation::converse) {
    request.conversation = root["messages"];
    if (!request.conversation.is_array()) return "The request needs \"messages\": a list of messages.";
    index_messages(request);
    return std::nullopt;
  }
  const std::string field = operation == Operation::embed ? "input" : "prompt";
  request.conversation = root[field];
  if (!request.conversation) return "The request needs \"" + field + "\".";
  InputEstimate estimate;
  estimate.add_text(request.conversation.raw());
  estimate.add_text(root["suffix"].raw());
  estimate.write_to(request.summary);
  return std::nullopt;
}

}  // namespace sluice::dialect::chat
