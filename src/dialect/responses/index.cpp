#include "../request_indexer.hpp"
#include "responses.hpp"

namespace sluice::dialect::responses {
namespace {

using wire::Json;
using Kind = Piece::Kind;

void index_item(Json item, RequestIndexer& indexer) {
  if (const Json output = item["output"]) {
    indexer.add_result(item["call_id"], output);
  } else if (const Json arguments = item["arguments"].or_else(item["input"]).or_else(item["action"])) {
    indexer.note_call(item["call_id"], item["name"], arguments);
    indexer.add_json(item["name"], Kind::call);
    indexer.add_json(arguments, Kind::call);
  } else if (item["role"]) {
    indexer.add_content(item["content"], kind_of_role(item["role"]));
  } else if (item["type"].is("item_reference") || item["type"].is("compaction")) {
    indexer.estimate().add_unseen();
  } else {
    indexer.count_bytes(item["content"], ContextPart::assistant);
  }
  indexer.add_json(item["tools"], Kind::tools);
}

}  // namespace

std::optional<std::string> index_request(Request& request) {
  const Json root = request.root();
  const Json input = root["input"];
  request.conversation = input;
  const bool has_stored = root["previous_response_id"] || root["prompt"] || root["conversation"];
  const bool is_stored = !input && has_stored;
  if (!input.is_array() && !input.is_string() && !is_stored) {
    return "The request needs \"input\": a text or a list of items.";
  }
  RequestIndexer indexer(request);
  indexer.add_tools(root);
  if (has_stored) indexer.estimate().add_unseen();
  indexer.add_content(root["instructions"], Kind::system);
  if (input.is_string()) indexer.add_part(input, Kind::user);
  for (const Json item : input) index_item(item, indexer);
  indexer.estimate().write_to(request.summary);
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
