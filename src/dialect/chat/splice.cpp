#include "sluice/wire/splice.hpp"

#include <algorithm>

#include "chat.hpp"

namespace sluice::dialect::chat {
namespace {

using wire::Json;

constexpr std::string_view old_cap_field = "max_tokens";
constexpr std::string_view new_cap_field = "max_completion_tokens";

std::string_view cap_field(const Request& request, const config::Quirks& quirks) {
  if (request.summary.endpoint.operation == Operation::complete) return old_cap_field;
  if (!quirks.output_cap_field.empty()) return quirks.output_cap_field;
  return request.root()[new_cap_field] ? new_cap_field : old_cap_field;
}

void ask_for_usage(Json root, wire::Splice& splice) {
  if (const Json options = root["stream_options"]) {
    splice.set(options, "include_usage", "true");
  } else {
    splice.set(root, "stream_options", R"({"include_usage":true})");
  }
}

}  // namespace

std::string_view path_of(Operation operation) {
  if (operation == Operation::embed) return "/embeddings";
  return operation == Operation::complete ? "/completions" : "/chat/completions";
}

wire::Rope splice(const Request& request, const Target& target, std::vector<std::string>& dropped) {
  const Json root = request.root();
  const RequestSummary& summary = request.summary;
  const config::Quirks& quirks = target.model.quirks;
  const auto cap = output_cap(summary, target.route, target.model);
  const std::string_view cap_name = cap_field(request, quirks);

  wire::Splice splice(root);
  splice.remove_if(root, [&](Json member) {
    const auto refused =
        std::ranges::find_if(quirks.refused_params, [&](const auto& p) { return member.key_is(p); });
    if (refused != quirks.refused_params.end()) dropped.push_back(*refused);
    const bool other_cap =
        cap && member && member.key_is(cap_name == old_cap_field ? new_cap_field : old_cap_field);
    return refused != quirks.refused_params.end() || other_cap || member.key_is("task_class") ||
           (!quirks.stream_usage && member.key_is("stream_options"));
  });
  if (!root["model"].is(target.model.upstream_name))
    splice.set(root, "model", quote(target.model.upstream_name));
  if (cap && root[cap_name].integer() != cap) splice.set(root, cap_name, std::to_string(*cap));
  if (summary.stream && quirks.stream_usage) ask_for_usage(root, splice);
  if (target.route != nullptr && summary.endpoint.operation != Operation::embed) {
    for (const config::Param& param : target.route->params) {
      if (!root[param.name] && std::ranges::count(quirks.refused_params, param.name) == 0) {
        splice.set(root, param.name, param.json);
      }
    }
  }
  return splice.apply();
}

}  // namespace sluice::dialect::chat
