#include "../survey.hpp"

#include "responses.hpp"

namespace sluice::dialect::responses {

using config::TextPlace;
using wire::Json;

std::optional<std::string> survey(Request& request) {
  const Json root = request.root();
  const Json input = request.conversation = root["input"];
  const bool is_stored = !input && (root["previous_response_id"] || root["prompt"] || root["conversation"]);
  if (!input.is_array() && !input.is_string() && !is_stored) {
    return "The request needs \"input\": a text or a list of items.";
  }
  Survey survey(request);
  survey.add_json(root["tools"]);
  survey.add_content(root["instructions"], TextPlace::system);
  if (input.is_string()) survey.add_part(input, TextPlace::user);
  for (const Json item : input) {
    survey.add_content(item["content"].or_else(item["output"]), place_of(item["role"]));
    survey.add_json(item["arguments"].or_else(item["input"]).or_else(item["tools"]));
  }
  request.summary.estimated_input = survey.estimate();
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
