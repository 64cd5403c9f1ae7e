#include <fmt/format.h>

#include <algorithm>

#include "../neutral/conversation_builder.hpp"
#include "gemini.hpp"
#include "open_calls.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::gemini {
namespace {

using wire::Json;

class Decoder {
 public:
  Decoder(Json root, ConversationBuilder& builder)
      : root_(root), builder_(builder), conversation_(builder.conversation()) {}

  void read() {
    for (const Json tool : root_["tools"]) read_tool(tool);
    for (const Json part : root_["systemInstruction"]["parts"]) read_part(Role::system, part);
    for (const Json turn : root_["contents"]) {
      const Role role = turn["role"].is("model") ? Role::assistant : Role::user;
      for (const Json part : turn["parts"]) read_part(role, part);
    }
    end_answer_text();
    read_choice();
    read_generation_config();
    if (root_["cachedContent"]) builder_.refuse("\"cachedContent\"");
    for (const Json member : root_) {
      if (is_option(member, {"tools", "systemInstruction", "contents", "toolConfig", "generationConfig"}))
        builder_.add_option(member);
    }
  }

 private:
  Json schema_of(Json json_schema, Json openapi_schema) {
    if (json_schema || !openapi_schema.is_object()) return json_schema;
    return conversation_.store_json(json_schema_of(openapi_schema));
  }

  void read_tool(Json tool) {
    for (const Json member : tool) {
      if (!member.key_is("functionDeclarations")) builder_.drop_member(member, "tools.");
    }
    for (const Json function : tool["functionDeclarations"]) {
      builder_.add_tool({function["name"].escaped()},
                        {.description = function["description"].escaped(),
                         .schema = schema_of(function["parametersJsonSchema"], function["parameters"])});
    }
  }

  void read_part(Role role, Json part) {
    if (is_thought(part)) {
      builder_.add_reasoning(part["text"].escaped());
      return;
    }
    if (role == Role::assistant && part["text"].is_string()) {
      answer_text_.push_back(part["text"].escaped().bytes);
      return;
    }
    end_answer_text();
    if (const Json call = part["functionCall"]) {
      calls_.add(call);
      // This makes the loss of a signature known, where Sluice has not kept it.
      const Json signature = part["thoughtSignature"];
      if (signature && !signature.is(unsigned_call.bytes)) builder_.add_reasoning({});
      builder_.add_call(id_of_call(call).escaped(), {call["name"].escaped()},
                        {.object = call["args"].is_object() ? call["args"].raw() : "{}"});
    } else if (const Json result = part["functionResponse"]) {
      read_result(result);
    } else if (const auto content = read_content(part)) {
      builder_.add(role, *content);
    }
  }

  // Google's SDKs keep each piece of a streamed answer as a part of its own.
  void end_answer_text() {
    if (answer_text_.empty()) return;
    std::string_view text = answer_text_.front();
    if (answer_text_.size() > 1) text = conversation_.store(fmt::format("{}", fmt::join(answer_text_, "")));
    builder_.add(Role::assistant, {.value = {text}});
    answer_text_.clear();
  }

  void read_result(Json response) {
    const Json content = content_of_result(response);
    ToolResult result{.is_error = static_cast<bool>(response["response"]["error"])};
    if (content.is_string()) {
      result.content.push_back(text_content(content));
    } else if (content) {
      result.content.push_back({.value = {conversation_.store(escape(content.raw()))}});
    }
    for (const Json part : response["parts"]) {
      if (const auto attachment = read_content(part)) result.content.push_back(*attachment);
    }
    builder_.add_result(calls_.answer(response).escaped(), std::move(result));
  }

  std::optional<Content> read_content(Json part) {
    if (part["text"]) return text_content(part["text"]);
    const Json file = part["inlineData"].or_else(part["fileData"]);
    if (!file) {
      if (!part["thoughtSignature"]) builder_.drop_member(part.first(), "parts.");
      return std::nullopt;
    }
    const Json type = file["mimeType"];
    const bool is_image = type.escaped().bytes.starts_with("image");
    const Content::Kind kind = is_image ? Content::Kind::image : Content::Kind::document;
    const std::string uri = file["fileUri"].text();
    const bool is_stored = file["fileUri"] && (!uri.starts_with("http") ||
                                               contains(uri, "//generativelanguage.googleapis.com/"));
    if (!builder_.build().is_same_dialect() && (is_stored || (!is_image && !type.is("application/pdf"))))
      builder_.refuse("a stored file, or a file that is neither an image nor a PDF,");
    if (file["fileUri"]) return Content{kind, file["fileUri"].escaped()};
    return Content{kind, standard_base64(file["data"].escaped()), type.escaped()};
  }

  // Google's Python SDK uses the alphabet for URLs, which no other provider takes.
  Escaped standard_base64(Escaped data) {
    if (!contains(data.bytes, "-") && !contains(data.bytes, "_")) return data;
    std::string standard(data.bytes);
    std::ranges::replace(standard, '-', '+');
    std::ranges::replace(standard, '_', '/');
    return {conversation_.store(std::move(standard))};
  }

  void read_choice() {
    using Kind = ToolChoice::Kind;
    const Json config = root_["toolConfig"]["functionCallingConfig"];
    const std::string mode = to_lower(config["mode"].text());
    const Json allowed = config["allowedFunctionNames"];
    if (mode == "any" && !allowed.empty() && allowed.first().same_as(allowed.last())) {
      builder_.choose_tool({allowed.first().escaped()});
      return;
    }
    if (!allowed.empty()) builder_.drop_member(allowed, "toolConfig.");
    if (mode == "any") conversation_.choice.kind = Kind::required;
    if (mode == "none") conversation_.choice.kind = Kind::none;
    if (mode == "auto" || mode == "validated") conversation_.choice.kind = Kind::automatic;
  }

  // The other dialects can constrain only an answer that is an object, and OpenAI's JSON mode needs the word
  // in the prompt.
  void read_format(Json config) {
    const Json type = config["responseMimeType"];
    if (!type || type.is("text/plain")) return;
    if (!asks_for_json(root_)) builder_.refuse("a responseMimeType other than JSON or plain text");
    const Json schema = schema_of(config["responseJsonSchema"], config["responseSchema"]);
    const bool is_other_value = schema["type"] && !schema["type"].is("object");
    if (builder_.build().is_same_dialect() || !is_other_value) conversation_.format = {schema};
    if (builder_.build().is_same_dialect() || (schema && !is_other_value)) return;
    std::string text = "Answer with JSON and nothing else.";
    if (schema) {
      text += " It must fit this schema: " + escape(schema.raw());
      builder_.drop("json_schema", {});
    }
    conversation_.system.push_back({.value = {conversation_.store(std::move(text))}});
  }

  void read_generation_config() {
    const Json config = root_["generationConfig"];
    conversation_.thinking = asked_thinking(root_);
    read_format(config);
    const Json modalities = config["responseModalities"];
    if (!std::ranges::all_of(modalities, [](Json one) { return equals_ignoring_case(one.text(), "text"); }))
      builder_.refuse("a request for an image or audio");
    for (const Json member : config) {
      if (!is_option(member, {"maxOutputTokens", "candidateCount", "thinkingConfig", "responseModalities"}))
        continue;
      const auto* sampling = std::ranges::find_if(
          sampling_fields, [&](const auto& names) { return member.key_is(names.second); });
      const bool is_format = member.key_is("responseMimeType") || member.key_is("responseSchema") ||
                             member.key_is("responseJsonSchema");
      if (sampling != sampling_fields.end()) {
        // Python writes a whole number such as topK as 40.0.
        const auto whole = member.integer();
        builder_.add_sampling(sampling->first,
                              whole ? conversation_.store(std::to_string(*whole)) : member.raw());
      } else if (!is_format) {
        builder_.drop_member(member, "generationConfig.");
      }
    }
  }

  Json root_;
  ConversationBuilder& builder_;
  Conversation& conversation_;
  OpenCalls calls_;
  std::vector<std::string_view> answer_text_;
};

}  // namespace

void decode(Json root, ConversationBuilder& builder) {
  Decoder(root, builder).read();
}

}  // namespace sluice::dialect::gemini
