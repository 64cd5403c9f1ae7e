#include <algorithm>

#include "gemini.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect::gemini {
namespace {

using wire::Json;

constexpr auto cut_reasons = std::to_array<std::string_view>({"MAX_TOKENS", "CONTINUATION"});
constexpr auto filter_reasons = std::to_array<std::string_view>(
    {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "ESCALATION",
     "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"});
constexpr auto failure_reasons = std::to_array<std::string_view>(
    {"MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MALFORMED_RESPONSE",
     "MISSING_THOUGHT_SIGNATURE", "PUP_LIMITED_DISABLED", "OTHER"});

// Each event of a stream is a whole response that holds only the new parts.
class GeminiReader final : public Reader {
 public:
  using Reader::Reader;

 private:
  bool on_event(std::string_view /*name*/, Json response) override {
    on_whole(response);
    return false;
  }

  bool on_whole(Json response) override {
    if (response["error"]) fail(read_inline_error(response));
    const Json candidate = response["candidates"].first();
    for (const Json part : candidate["content"]["parts"]) read_part(part);
    if (const Json reason = candidate["finishReason"]) read_finish(reason.escaped().bytes);
    const bool blocked = response["promptFeedback"]["blockReason"].is_string();
    if (blocked) finish(Finish::content_filter);
    read_usage(response["usageMetadata"]);
    return candidate.is_object() || blocked;
  }

  void read_part(Json part) {
    if (const Json call = part["functionCall"]) {
      const auto number = emit_call(call["id"].escaped(), {call["name"].escaped()});
      if (!number) return;
      emit_arguments(*number, {call["args"].is_object() ? escape(call["args"].raw()) : "{}"});
      if (state().signature.empty()) keep(state().signature, part["thoughtSignature"].escaped().bytes);
    } else if (part["thought"].is_true()) {
      emit_reasoning(part["text"].escaped());
    } else {
      emit_text(part["text"].escaped());
    }
  }

  void read_finish(std::string_view reason) {
    if (std::ranges::count(failure_reasons, reason) > 0) {
      fail({.cause = "finishReason " + std::string(reason)});
    } else if (std::ranges::count(cut_reasons, reason) > 0) {
      finish(Finish::length);
    } else if (std::ranges::count(filter_reasons, reason) > 0) {
      finish(Finish::content_filter);
    } else if (!reason.empty() && reason != "FINISH_REASON_UNSPECIFIED") {
      finish(Finish::stop);
    }
  }

  void read_usage(Json usage) {
    const Tokens thoughts = count(usage["thoughtsTokenCount"]);
    const Usage counts{.input = count(usage["promptTokenCount"]) + count(usage["toolUsePromptTokenCount"]),
                       .cached = count(usage["cachedContentTokenCount"]),
                       .output = count(usage["candidatesTokenCount"]) + thoughts,
                       .reasoning = thoughts};
    if (counts.total() > 0) set_usage(counts, progress().finish.has_value());
  }
};

}  // namespace

std::unique_ptr<Reader> make_reader(Operation /*operation*/, ContentSink* sink) {
  return std::make_unique<GeminiReader>(sink);
}

}  // namespace sluice::dialect::gemini
