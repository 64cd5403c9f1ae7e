#include "plain_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sluice/core/text.hpp"
#include "sluice/wire/json_document.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::mcp {
namespace {

using wire::Json;

// A bound, because `$ref` can form a cycle.
constexpr int most_parts = 256;

bool is_combination(Json member) {
  return member.key_is("oneOf") || member.key_is("anyOf") || member.key_is("allOf");
}

void add_once(std::vector<std::string>& list, std::string_view json) {
  if (std::ranges::count(list, json) == 0) list.emplace_back(json);
}

class Merger {
 public:
  explicit Merger(Json root) : root_(root) { add(root, true); }

  std::string properties() const {
    std::vector<std::string> members;
    members.reserve(names_.size());
    for (const std::string_view name : names_) {
      const std::vector<std::string>& variants = variants_.at(name);
      members.push_back(variants.size() == 1
                            ? fmt::format(R"("{}":{})", name, variants.front())
                            : fmt::format(R"("{}":{{"anyOf":[{}]}})", name, join(variants, ",")));
    }
    return '{' + join(members, ",") + '}';
  }
  const std::vector<std::string>& required() const { return required_; }

 private:
  // `is_mandatory` is false inside an alternative, because another alternative may not require the same
  // properties.
  void add(Json schema, bool is_mandatory) {
    if (!schema.is_object() || ++parts_ > most_parts) return;
    for (const Json property : schema["properties"].is_object() ? schema["properties"] : Json{}) {
      std::vector<std::string>& variants = variants_[property.key().bytes];
      if (variants.empty()) names_.push_back(property.key().bytes);
      add_once(variants, property.raw());
    }
    for (const Json name : is_mandatory ? schema["required"] : Json{}) add_once(required_, name.raw());
    add(referred_to(schema["$ref"].text()), is_mandatory);
    for (const Json member : schema) {
      for (const Json part : is_combination(member) ? member : Json{})
        add(part, is_mandatory && member.key_is("allOf"));
    }
  }

  Json referred_to(std::string_view reference) const {
    if (!reference.starts_with("#/")) return {};
    Json found = root_;
    for (const std::string_view step : split_list(reference.substr(2), '/')) found = found[step];
    return found;
  }

  Json root_;
  std::vector<std::string_view> names_;  // in order of first appearance
  std::map<std::string_view, std::vector<std::string>> variants_;
  std::vector<std::string> required_;
  int parts_ = 0;
};

}  // namespace

std::string without_alternatives(const std::string& schema) {
  const auto document = wire::JsonDocument::scan(schema);
  if (!document || std::ranges::none_of(document->root(), is_combination)) return schema;
  const Json root = document->root();
  const Merger merged(root);
  wire::Splice edits(root);
  edits.remove_if(root, is_combination);
  edits.set(root, "properties", merged.properties());
  if (!merged.required().empty()) edits.set(root, "required", '[' + join(merged.required(), ",") + ']');
  return edits.apply().str();
}

}  // namespace sluice::mcp
