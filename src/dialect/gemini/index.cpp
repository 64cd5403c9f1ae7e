#include "../request_indexer.hpp"
#include "gemini.hpp"
#include "open_calls.hpp"

namespace sluice::dialect::gemini {
namespace {

void index_part(wire::Json part, Piece::Kind kind, OpenCalls& calls, RequestIndexer& indexer) {
  if (const wire::Json call = part["functionCall"]) {
    calls.add(call);
    indexer.note_call(id_of_call(call), call["name"], call["args"]);
    indexer.add_json(call["name"], Piece::Kind::call);
    indexer.add_json(call["args"], Piece::Kind::call);
  } else if (const wire::Json result = part["functionResponse"]) {
    indexer.add_result(calls.answer(result), content_of_result(result),
                       static_cast<bool>(result["response"]["error"]));
    for (const wire::Json attachment : result["parts"]) indexer.add_part(attachment, Piece::Kind::result);
  } else if (is_thought(part)) {
    indexer.count_bytes(part["text"], ContextPart::assistant);
  } else {
    indexer.add_part(part, kind);
  }
}

}  // namespace

std::optional<std::string> index_request(Request& request) {
  const wire::Json root = request.root();
  request.conversation = root["contents"];
  if (!request.conversation.is_array()) return "The request needs \"contents\": a list of turns.";
  const wire::Json system = root["systemInstruction"];
  if (system && !system.is_object()) return R"("systemInstruction" must be an object with "parts".)";

  RequestIndexer indexer(request);
  indexer.add_tools(root);
  const wire::Json config = root["generationConfig"];
  indexer.count_bytes(config["responseJsonSchema"].or_else(config["responseSchema"]), ContextPart::system);
  indexer.add_content(system["parts"], Piece::Kind::system);
  if (root["cachedContent"]) indexer.estimate().add_unseen();
  OpenCalls calls;
  for (const wire::Json turn : request.conversation) {
    const Piece::Kind kind = turn["role"].is("model") ? Piece::Kind::answer : Piece::Kind::user;
    for (const wire::Json part : turn["parts"]) index_part(part, kind, calls, indexer);
  }
  indexer.estimate().write_to(request.summary);
  return std::nullopt;
}

}  // namespace sluice::dialect::gemini
