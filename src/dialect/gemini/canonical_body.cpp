#include <algorithm>

#include "gemini.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::dialect::gemini {
namespace {

using wire::Json;

constexpr auto list_fields =
    std::to_array<std::string_view>({"contents", "parts", "tools", "functionDeclarations"});
// Any other field may hold the client's own data, whose names must stay.
constexpr auto structured_fields = std::to_array<std::string_view>(
    {"systemInstruction", "generationConfig", "thinkingConfig", "inlineData", "fileData", "functionCall",
     "functionResponse", "toolConfig", "functionCallingConfig", "parameters", "responseSchema", "items",
     "anyOf"});

// The scanner bounds the depth.
void make_canonical(Json value, wire::Splice& splice) {
  for (const Json child : value) {
    if (value.is_array()) {
      make_canonical(child, splice);
      continue;
    }
    // These two are read by Sluice, in every dialect.
    if (child.key_is("task_class") || child.key_is("litellm_session_id")) continue;
    const std::string name = camel_case(unescape(child.key()));
    if (!child.key_is(name)) splice.rename(child, name);
    const bool is_list = std::ranges::count(list_fields, name) > 0;
    if (is_list && child.is_object()) splice.wrap(child, "[", "]");
    if (is_list || std::ranges::count(structured_fields, name) > 0) make_canonical(child, splice);
    if (name != "properties") continue;
    for (const Json schema : child) make_canonical(schema, splice);
  }
}

}  // namespace

std::string camel_case(std::string_view name) {
  std::string camel;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_word =
        name[i] == '_' && i > 0 && i + 1 < name.size() && name[i + 1] >= 'a' && name[i + 1] <= 'z';
    camel += starts_word ? static_cast<char>(name[++i] - 'a' + 'A') : name[i];
  }
  return camel;
}

std::optional<std::string> canonical_body(Json root) {
  const Json wrapped = root["generateContentRequest"].or_else(root["generate_content_request"]);
  const Json request = wrapped.is_object() ? wrapped : root;
  wire::Splice splice(request);
  make_canonical(request, splice);
  if (splice.empty() && !wrapped.is_object()) return std::nullopt;
  return splice.apply().str();
}

}  // namespace sluice::dialect::gemini
