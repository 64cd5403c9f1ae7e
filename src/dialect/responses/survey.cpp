#include "../survey.hpp"

#include "responses.hpp"

namespace sluice::dialect::responses {
namespace {

using wire::Json;
using Kind = Piece::Kind;

void survey_item(Json item, Survey& survey) {
  if (const Json output = item["output"]) {
    survey.add_content(output, Kind::result);
  } else if (const Json arguments = item["arguments"].or_else(item["input"]).or_else(item["action"])) {
    survey.add_json(item["name"], Kind::call);
    survey.add_json(arguments, Kind::call);
  } else if (item["role"]) {
    survey.add_content(item["content"], kind_of_role(item["role"]));
  } else {
    survey.weigh(item["content"]);
  }
  survey.add_json(item["tools"], Kind::tools);
}

}  // namespace

std::optional<std::string> survey(Request& request) {
  const Json root = request.root();
  const Json input = request.conversation = root["input"];
  const bool is_stored = !input && (root["previous_response_id"] || root["prompt"] || root["conversation"]);
  if (!input.is_array() && !input.is_string() && !is_stored) {
    return "The request needs \"input\": a text or a list of items.";
  }
  Survey survey(request);
  survey.add_json(root["tools"], Kind::tools);
  survey.add_content(root["instructions"], Kind::system);
  if (input.is_string()) survey.add_part(input, Kind::user);
  for (const Json item : input) survey_item(item, survey);
  request.summary.estimated_input = survey.estimate();
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
