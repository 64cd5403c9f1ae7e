#include "../request_indexer.hpp"
#include "responses.hpp"

namespace sluice::dialect::responses {
namespace {

using wire::Json;
using Kind = Piece::Kind;

void index_item(Json item, RequestIndexer& indexer) {
  if (const Json output = item["output"]) {
    indexer.add_content(output, Kind::result);
  } else if (const Json arguments = item["arguments"].or_else(item["input"]).or_else(item["action"])) {
    indexer.add_json(item["name"], Kind::call);
    indexer.add_json(arguments, Kind::call);
  } else if (item["role"]) {
    indexer.add_content(item["content"], kind_of_role(item["role"]));
  } else {
    indexer.count_bytes(item["content"]);
  }
  indexer.add_json(item["tools"], Kind::tools);
}

}  // namespace

std::optional<std::string> index_request(Request& request) {
  const Json root = request.root();
  const Json input = root["input"];
  request.conversation = input;
  const bool is_stored = !input && (root["previous_response_id"] || root["prompt"] || root["conversation"]);
  if (!input.is_array() && !input.is_string() && !is_stored) {
    return "The request needs \"input\": a text or a list of items.";
  }
  RequestIndexer indexer(request);
  indexer.add_json(root["tools"], Kind::tools);
  indexer.add_content(root["instructions"], Kind::system);
  if (input.is_string()) indexer.add_part(input, Kind::user);
  for (const Json item : input) index_item(item, indexer);
  request.summary.estimated_input = indexer.estimate();
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
