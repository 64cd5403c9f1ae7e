#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/dialect/reader.hpp"
#include "sluice/wire/json_document.hpp"

// The neutral form of a request. Its views point into the client's body or into Conversation::storage.
namespace sluice::dialect {

// What the model reads where a history had to be changed.
inline constexpr Escaped missing_result_note{"This call has no result."};
inline constexpr Escaped unmatched_result_note{"The result of an earlier tool call:"};
inline constexpr Escaped moved_attachment_note{"[Attached in the next message.]"};
inline constexpr Escaped empty_message_note{"[An empty message.]"};

struct Content {
  enum class Kind : std::uint8_t { text, image, document };

  Kind kind = Kind::text;
  Escaped value;       // the text; or base64 data; or, with no media type, a URL
  Escaped media_type;  // "image/png"
  wire::Json cache_mark;

  bool is_text() const { return kind == Kind::text; }
  bool is_link() const { return !is_text() && media_type.empty(); }
};

// A call's arguments in the form that they came in; at most one is set.
struct Arguments {
  std::string_view object;  // JSON
  Escaped string;           // JSON inside a string, which need not be valid
};

struct ToolResult {
  std::vector<Content> content;
  bool is_error = false;
  wire::Json cache_mark;

  // For dialects that have no flag for a failure.
  std::vector<Content> content_with_failure() const {
    std::vector<Content> all = content;
    if (is_error) all.insert(all.begin(), {.value = {"The tool failed:"}});
    return all;
  }
};

// Each call has exactly one result, and an id and a name that every provider takes.
struct Call {
  Escaped id;
  Escaped client_id;
  Escaped name;
  Arguments arguments;
  wire::Json cache_mark;
  ToolResult result;
};

enum class Role : std::uint8_t { system, user, assistant };

// Never empty. Only an assistant has calls, and only a user has attachments.
struct Turn {
  Role role = Role::user;
  std::vector<Content> content;
  std::vector<Call> calls;
  std::optional<Escaped> reasoning;  // the readable part of what the client sent back
};

struct Tool {
  Escaped name;
  Escaped description;
  wire::Json schema;
  bool strict = false;
  wire::Json cache_mark;
  bool takes_text = false;

  std::string_view parameters() const {
    if (takes_text)
      return R"({"type":"object","properties":{"input":{"type":"string"}},"required":["input"]})";
    return schema.is_object() && !schema.empty() ? schema.raw() : R"({"type":"object","properties":{}})";
  }
};

struct ToolChoice {
  enum class Kind : std::uint8_t { unset, automatic, none, required, named };

  Kind kind = Kind::unset;
  Escaped name;
  bool one_call_only = false;

  bool is_forced() const { return kind >= Kind::required; }
  // The value of tool_choice in both of OpenAI's dialects, when no tool is named.
  std::string_view word() const {
    if (kind == Kind::none) return "none";
    return is_forced() ? "required" : "auto";
  }
};

// Asks for an answer in JSON.
struct OutputFormat {
  wire::Json schema;  // absent for any object
  Escaped name;
  bool strict = false;

  Escaped name_or_default() const { return name.empty() ? Escaped{"answer"} : name; }
};

// A tool that the provider knows by another name or shape than the client does.
struct RenamedTool {
  std::string name;
  std::string space;
  bool takes_text = false;
};
using RenamedTools = std::map<std::string, RenamedTool, std::less<>>;

struct Conversation {
  std::vector<Content> system;  // all system text before the first turn
  std::vector<Turn> turns;
  std::vector<Tool> tools;
  std::vector<wire::Json> provider_tools;  // only where the request is rewritten in its own dialect
  ToolChoice choice;
  std::optional<OutputFormat> format;
  std::optional<config::Thinking> thinking;
  std::map<std::string_view, std::string_view> sampling;  // JSON, by Chat's names; `stop` is a list
  std::vector<config::Param> carried;  // members that the provider's dialect has under the same name
  wire::Json cache_mark;               // for the request as a whole
  bool has_cache_marks = false;
  RenamedTools renamed_tools;

  std::deque<std::string> storage;
  std::deque<wire::JsonDocument> stored_documents;

  std::string_view store(std::string text) { return storage.emplace_back(std::move(text)); }
  wire::Json store_json(std::string text) {
    auto document = wire::JsonDocument::scan(store(std::move(text)));
    return document ? stored_documents.emplace_back(std::move(*document)).root() : wire::Json{};
  }
};

}  // namespace sluice::dialect
