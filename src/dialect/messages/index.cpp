#include "../request_indexer.hpp"
#include "messages.hpp"

namespace sluice::dialect::messages {
namespace {

using config::TextPlace;
using wire::Json;
using Kind = Piece::Kind;

void index_block(Json block, Kind kind, Request& request, RequestIndexer& indexer) {
  const Json type = block["type"];
  if (type.is("text") || type.is("image") || type.is("document")) {
    indexer.add_part(block, kind);
  } else if (type.is("tool_result")) {
    indexer.estimate().note_cache_mark(block);
    indexer.add_result(block["tool_use_id"], block["content"], block["is_error"].is_true());
  } else if (type.is("thinking") || type.is("redacted_thinking")) {
    indexer.count_bytes(block["thinking"], ContextPart::assistant);
  } else if (!type.is("tool_use")) {
    indexer.add_json(block, kind);
  } else {
    indexer.estimate().note_cache_mark(block);
    indexer.note_call(block["id"], block["name"], block["input"]);
    indexer.add_json(block["name"], Kind::call);
    indexer.add_json(block["input"], Kind::call);
    const Json file = block["input"]["file_path"];
    if (file.is_string()) request.texts.push_back({TextPlace::tool_path, file.escaped()});
  }
}

}  // namespace

std::optional<std::string> index_request(Request& request) {
  const Json root = request.root();
  request.conversation = root["messages"];
  if (!request.conversation.is_array()) return "The request needs \"messages\": a list of messages.";

  RequestIndexer indexer(request);
  indexer.add_tools(root);
  indexer.add_content(root["system"], Kind::system);
  for (const Json message : request.conversation) {
    const Json content = message["content"];
    const Kind kind = kind_of_role(message["role"]);
    if (content.is_string()) indexer.add_part(content, kind);
    for (const Json block : content) index_block(block, kind, request, indexer);
  }
  indexer.estimate().write_to(request.summary);
  return std::nullopt;
}

}  // namespace sluice::dialect::messages
