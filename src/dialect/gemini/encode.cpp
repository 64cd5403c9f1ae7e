#include <fmt/format.h>

#include "../neutral/draft.hpp"
#include "../neutral/merged_turns.hpp"
#include "../thinking.hpp"
#include "gemini.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::gemini {
namespace {

class Encoder {
 public:
  Encoder(const Conversation& conversation, Draft& draft)
      : conversation_(conversation), draft_(draft), build_(draft.build()), json_(draft.json()) {}

  void write() {
    if (!conversation_.tools.empty()) tools();
    if (!conversation_.system.empty()) {
      draft_.member("systemInstruction").object().array("parts");
      parts(conversation_.system);
      json_.end().end();
    }
    draft_.member("contents").array();
    for (const Turn& turn : conversation_.turns) {
      turns_.enter(turn.role == Role::assistant ? "model" : "user");
      parts(turn.content);
      if (turn.role == Role::assistant) calls(turn);
    }
    turns_.leave();
    json_.end();
    choice();
    generation_config();
    if (conversation_.has_cache_marks) build_.drop("cache_control");
  }

 private:
  void tools() {
    draft_.member("tools").array().object().array("functionDeclarations");
    for (const Tool& tool : conversation_.tools) {
      json_.object().string("name", tool.name).string("description", tool.description);
      // `parameters` would take only a subset of JSON Schema.
      json_.raw("parametersJsonSchema", tool.parameters()).end();
      if (tool.strict) build_.drop("tools.strict");
    }
    json_.end().end().end();
  }

  void parts(std::span<const Content> content) {
    for (const Content& one : content) part(one);
  }

  void part(const Content& content) {
    json_.object();
    if (content.is_text()) {
      json_.string("text", content.value);
    } else if (content.is_link()) {
      json_.object("fileData").string("fileUri", content.value).end();
    } else {
      json_.object("inlineData").string("mimeType", content.media_type).string("data", content.value).end();
    }
    json_.end();
  }

  void calls(const Turn& turn) {
    const auto own = draft_.reasoning_of(turn).own;
    const Escaped signature =
        own && !own->state.signature.empty() ? Escaped{own->state.signature} : unsigned_call;
    for (const Call& call : turn.calls) {
      json_.object().object("functionCall").string("id", call.id).string("name", call.name).key("args");
      draft_.arguments_as_object(call.arguments);
      json_.end();
      if (&call == turn.calls.data()) json_.string("thoughtSignature", signature);
      json_.end();
    }
    for (const Call& call : turn.calls) result(call);
    // Gemini takes any other part in the turn of the results for the model's own, and refuses the request.
    if (!turn.calls.empty()) turns_.leave();
  }

  void result(const Call& call) {
    turns_.enter("user");
    json_.object().object("functionResponse").string("id", call.id).string("name", call.name);
    json_.object("response").key(call.result.is_error ? "error" : "output");
    draft_.joined_text(call.result.content);
    json_.end().end().end();
  }

  void choice() {
    const ToolChoice& choice = conversation_.choice;
    if (choice.one_call_only) build_.drop("parallel_tool_calls");
    if (choice.kind == ToolChoice::Kind::unset) return;
    const std::string_view unforced = choice.kind == ToolChoice::Kind::none ? "NONE" : "AUTO";
    draft_.member("toolConfig").object().object("functionCallingConfig");
    json_.word("mode", choice.is_forced() ? "ANY" : unforced);
    if (choice.kind == ToolChoice::Kind::named) json_.array("allowedFunctionNames").string(choice.name).end();
    json_.end().end();
  }

  void generation_config() {
    draft_.member("generationConfig").object();
    if (build_.cap) json_.raw("maxOutputTokens", std::to_string(*build_.cap));
    draft_.sampling(conversation_, std::span(sampling_fields).first(sampling_fields.size() - 2));
    if (const auto& format = conversation_.format) {
      json_.word("responseMimeType", "application/json");
      if (format->schema) json_.raw("responseJsonSchema", format->schema.raw());
    }
    const std::string thinking =
        conversation_.thinking ? thinking_config(*conversation_.thinking, build_) : "";
    if (!thinking.empty()) json_.raw("thinkingConfig", thinking);
    json_.end();
  }

  const Conversation& conversation_;
  Draft& draft_;
  RequestBuild& build_;
  wire::JsonWriter& json_;
  MergedTurns turns_{json_, "parts"};
};

}  // namespace

void encode(const Conversation& conversation, Draft& draft) {
  Encoder(conversation, draft).write();
}

}  // namespace sluice::dialect::gemini
