#include "../cache_marks.hpp"
#include "../protocol.hpp"
#include "../thinking.hpp"
#include "conversation_builder.hpp"
#include "draft.hpp"
#include "translation.hpp"

namespace sluice::dialect {
namespace {

// Applies the route's params that the neutral form knows. Returns the others, which are sent as written.
std::vector<config::Param> apply_route(RequestBuild& build, ConversationBuilder& builder) {
  Conversation& conversation = builder.conversation();
  std::vector<config::Param> others;
  for (const config::Param& param : build.route_params()) {
    if (build.request.root()[param.name] || build.refuses(param.name)) continue;
    if (param.name == "reasoning_effort" && param.json.starts_with('"')) {
      const std::string_view effort = std::string_view(param.json).substr(1, param.json.size() - 2);
      if (!conversation.thinking) conversation.thinking = thinking_of_effort(effort);
    } else if (param.name == "parallel_tool_calls") {
      conversation.choice.one_call_only = conversation.choice.one_call_only || param.json == "false";
    } else if (!builder.add_sampling(param.name == "stop_sequences" ? "stop" : param.name, param.json)) {
      others.push_back(param);
    }
  }
  if (const auto thinking = build.route_thinking()) conversation.thinking = thinking;
  return others;
}

// Where the provider cannot enforce a format, the model is at least told of it.
void describe_format(Conversation& conversation, Dialect provider, RequestBuild& build) {
  if (!conversation.format) return;
  const wire::Json schema = conversation.format->schema;
  const bool is_excluded = build.quirks().tools_exclude_json && !conversation.tools.empty();
  if (!is_excluded && (schema ? build.quirks().json_schema : provider != Dialect::anthropic)) return;
  std::string text = "Answer with one JSON object and nothing else.";
  if (schema) text += " It must fit this schema: " + escape(schema.raw());
  conversation.system.push_back({.value = {conversation.store(std::move(text))}});
  conversation.format->schema = {};
  if (is_excluded) conversation.format.reset();
  build.drop(schema ? "json_schema" : "json_object");
}

}  // namespace

std::optional<std::string_view> translate(RequestBuild& build, Outgoing& outgoing) {
  const Request& request = build.request;
  if (request.summary.answers > 1) return "a request for several answers";
  Conversation conversation;
  ConversationBuilder builder(conversation, build);
  protocol_of(request.summary.endpoint.dialect).decode(request.root(), builder);
  const auto params = apply_route(build, builder);
  if (const auto refusal = builder.finish()) return refusal;
  describe_format(conversation, outgoing.dialect, build);
  if (build.adds_cache_marks(outgoing.dialect)) add_cache_marks(conversation, outgoing.dialect);
  for (const std::string_view header : {"anthropic-beta", "openai-beta"}) {
    if (build.client_headers.has(header)) build.drop(header);
  }

  Draft draft(build);
  protocol_of(outgoing.dialect).encode(conversation, draft);
  outgoing.body = draft.finish(params);
  outgoing.converter = make_translator(build, outgoing.dialect, std::move(conversation.renamed_tools));
  return std::nullopt;
}

}  // namespace sluice::dialect
