#include <algorithm>

#include "../billing/reported_usage.hpp"
#include "../billing/service.hpp"
#include "gemini.hpp"

namespace sluice::dialect::gemini {
namespace {

using wire::Json;

// Each event of a stream is a whole response that holds only the new parts.
class GeminiReader final : public Reader {
 public:
  GeminiReader(Operation operation, ContentSink* sink) : Reader(sink), operation_(operation) {}

 private:
  bool on_event(std::string_view /*name*/, Json response) override {
    on_whole(response);
    return false;
  }

  bool on_whole(Json response) override {
    if (response["error"]) fail(error_in(response));
    if (operation_ == Operation::count_tokens) {
      set_usage({}, true);
      return response["totalTokens"].integer().has_value();
    }
    const Json candidate = response["candidates"].first();
    for (const Json part : candidate["content"]["parts"]) read_part(part);
    read_finish("finishReason", candidate["finishReason"].escaped().bytes);
    const bool blocked = response["promptFeedback"]["blockReason"].is_string();
    if (blocked) finish(Finish::content_filter);
    read_usage(response["usageMetadata"]);
    if (const Json queries = candidate["groundingMetadata"]["webSearchQueries"]; !queries.empty())
      billing().web_searches = std::ranges::count_if(queries, [](Json query) { return !query.is(""); });
    return candidate.is_object() || blocked;
  }

  void read_part(Json part) {
    // Only a client of this dialect gets the signatures, and sends them back.
    if (edits() != nullptr) record_signature(part["thoughtSignature"].escaped());
    if (const Json call = part["functionCall"]) {
      const auto number = emit_call(call["id"].escaped(), {call["name"].escaped()});
      if (!number) return;
      emit_arguments(*number, {call["args"].is_object() ? escape(call["args"].raw()) : "{}"});
      if (state().signature.empty()) keep(state().signature, part["thoughtSignature"].escaped().bytes);
    } else if (part["thought"].is_true()) {
      emit_reasoning(part["text"].escaped());
    } else if (edits() != nullptr && !part["text"] && !part.empty() &&
               !part.first().key_is("thoughtSignature")) {
      record_other_content();
    } else {
      emit_text(part["text"].escaped());
    }
  }

  void read_usage(Json usage) {
    const Tokens thoughts = token_count(usage["thoughtsTokenCount"]);
    const Usage counts{
        .input = token_count(usage["promptTokenCount"]) + token_count(usage["toolUsePromptTokenCount"]),
        .cached = token_count(usage["cachedContentTokenCount"]),
        .output = token_count(usage["candidatesTokenCount"]) + thoughts,
        .reasoning = thoughts};
    read_service(usage, billing().served);
    if (counts.total() > 0) set_usage(counts, progress().finish.has_value());
  }

  Operation operation_;
};

}  // namespace

std::unique_ptr<Reader> make_reader(Operation operation, ContentSink* sink) {
  return std::make_unique<GeminiReader>(operation, sink);
}

}  // namespace sluice::dialect::gemini
