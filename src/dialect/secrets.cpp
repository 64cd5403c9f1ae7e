#include "sluice/dialect/secrets.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::dialect {
namespace {

using wire::Json;

// These three read a block, a message or an item of any dialect.
Json answered_call_id(Json object) {
  return object["tool_use_id"]
      .or_else(object["tool_call_id"])
      .or_else(object["output"] ? object["call_id"] : Json());
}

Json called_tool(Json object) {
  const Json call = object["function"].or_else(object);
  return call["input"] || call["arguments"] || call["args"] ? call["name"] : Json();
}

// Some providers use an id again, so the last call before the result counts.
void find_tool_of(Json id, Json value, Json& tool) {
  if (value.raw().data() > id.raw().data()) return;
  if (value.is_object() && value["call_id"].or_else(value["id"]).raw() == id.raw())
    tool = called_tool(value).or_else(tool);
  for (const Json child : value) find_tool_of(id, child, tool);
}

bool holds(Json outer, Json inner) {
  return outer.raw().data() <= inner.raw().data() && inner.raw().end() <= outer.raw().end();
}

// The lines in which JSON may have hidden a part of a secret. No JSON string spans two lines.
std::string lines_with_escaped_letters(std::string_view text) {
  std::string lines;
  for (auto at = text.find('\\'); at < text.size(); at = text.find('\\', at)) {
    const std::string_view escape = text.substr(at + 1);
    if (escape.starts_with('/') || escape.starts_with("u00")) {
      const std::size_t start = text.rfind('\n', at) + 1;
      at = std::min(text.find('\n', at), text.size());
      lines.append(text, start, at + 1 - start);
    }
    ++at;
  }
  return lines;
}

class SecretSearch {
 public:
  SecretSearch(const Request& request, const config::SecretDetection& detection)
      : request_(request), detection_(detection), is_found_(detection.kinds.size()) {}

  std::vector<FoundSecret> run() && {
    search_value(request_.root());
    return std::move(found_);
  }

 private:
  // No secret is shorter, and the names of the dialects' own fields are.
  static constexpr std::size_t shortest_searched_key = 16;

  void search_value(Json value) {
    if (value.key().bytes.size() >= shortest_searched_key) search_string(value.key(), value);
    if (value.is_string()) search_string(value.escaped(), value);
    for (const Json child : value) search_value(child);
  }

  void search_string(Escaped escaped, Json value) {
    if (!contains(escaped.bytes, "\\")) return search_text(escaped.bytes, value);

    // A call's arguments are JSON within JSON, and so are some results.
    const std::string text = unescape(escaped);
    if (value.key_is("arguments")) return search_text(unescape({text}), value);
    search_text(text, value);
    if (const std::string lines = lines_with_escaped_letters(text); !lines.empty())
      search_text(unescape({lines}), value);
  }

  void search_text(std::string_view text, Json value) {
    detection_.patterns.search(text, [this, &value](std::size_t kind, std::string_view secret) {
      if (is_found_[kind]) return false;
      if (any_glob_matches(detection_.ignored, secret)) return true;
      is_found_[kind] = true;
      found_.push_back({detection_.kinds[kind], place_of(value)});
      return false;
    });
  }

  std::string place_of(Json value) const {
    for (Json outer = request_.conversation; holds(outer, value) && !outer.same_as(value);) {
      if (outer.key_is("functionResponse")) return "the result of " + name_of_tool(outer["name"]);
      if (const Json id = answered_call_id(outer)) {
        Json tool;
        find_tool_of(id, request_.conversation, tool);
        return "the result of " + name_of_tool(tool);
      }
      if (const Json tool = called_tool(outer)) return "a call of " + name_of_tool(tool);
      outer = *std::ranges::find_if(outer, [&](Json child) { return holds(child, value); });
    }
    return "the prompt";
  }

  // The name goes to the log, so it must not be free text, or itself a secret.
  std::string name_of_tool(Json tool) const {
    constexpr std::size_t longest = 64;
    const std::string name = tool.text();
    const auto in_name = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; };
    bool is_plain = !name.empty() && name.size() <= longest && std::ranges::all_of(name, in_name);
    detection_.patterns.search(name, [&](std::size_t, std::string_view) { return is_plain = false; });
    return is_plain ? name : "a tool";
  }

  const Request& request_;
  const config::SecretDetection& detection_;
  std::vector<bool> is_found_;
  std::vector<FoundSecret> found_;
};

}  // namespace

std::vector<FoundSecret> find_secrets(const Request& request, const config::SecretDetection& detection) {
  return SecretSearch(request, detection).run();
}

}  // namespace sluice::dialect
