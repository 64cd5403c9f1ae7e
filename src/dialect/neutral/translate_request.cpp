#include "../cache_marks.hpp"
#include "../fit/answer_format.hpp"
#include "../protocol.hpp"
#include "../thinking.hpp"
#include "conversation_builder.hpp"
#include "draft.hpp"
#include "ordered_turns.hpp"
#include "translation.hpp"

namespace sluice::dialect {
namespace {

// Applies the route's params that the neutral form knows. The others are sent as written.
void apply_route(RequestBuild& build, ConversationBuilder& builder) {
  Conversation& conversation = builder.conversation();
  for (const config::Param& param : build.route_params()) {
    if (build.client_sets(param.name) || build.refuses(param.name)) continue;
    if (param.name == "reasoning_effort" && param.json.starts_with('"')) {
      if (!conversation.thinking) conversation.thinking = effort_of_route(build);
    } else if (param.name == "parallel_tool_calls") {
      conversation.choice.one_call_only = conversation.choice.one_call_only || param.json == "false";
    } else if (!builder.add_sampling(param.name == "stop_sequences" ? "stop" : param.name, param.json)) {
      conversation.carried.push_back(param);
    }
  }
  if (const auto thinking = build.route_thinking()) conversation.thinking = thinking;
}

}  // namespace

std::optional<std::string_view> translate(RequestBuild& build, Outgoing& outgoing) {
  const Request& request = build.request;
  if (request.summary.answers > 1) return "a request for several answers";
  Conversation conversation;
  ConversationBuilder builder(conversation, build);
  protocol_of(request.summary.endpoint.dialect).decode(request.root(), builder);
  apply_route(build, builder);
  if (const auto refusal = builder.finish()) return refusal;
  describe_answer_format(conversation, build);
  order_turns(conversation, build);
  build.has_added_marks = build.adds_cache_marks() && add_cache_marks(conversation, outgoing.dialect);
  for (const std::string_view header : {"anthropic-beta", "openai-beta"}) {
    if (build.client_headers.has(header)) build.drop(header);
  }

  Draft draft(build);
  protocol_of(outgoing.dialect).encode(conversation, draft);
  outgoing.body = draft.finish(conversation.carried);
  outgoing.converter = make_translator(build, outgoing.dialect, std::move(conversation.renamed_tools));
  return std::nullopt;
}

}  // namespace sluice::dialect
