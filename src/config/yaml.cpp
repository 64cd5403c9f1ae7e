#include "sluice/config/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "environment.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// Anchors can make a small file describe a huge or endless value.
constexpr int deepest_merge = 4;
constexpr int deepest_json = 16;
constexpr std::size_t longest_json = std::size_t{1} << 20;

std::string child_path(const std::string& parent, std::string_view key) {
  return parent.empty() ? std::string(key) : fmt::format("{}.{}", parent, key);
}

std::string scalar_json(const std::string& scalar, bool was_quoted) {
  if (was_quoted) return quote(scalar);
  if (const auto whole = parse_integer(scalar)) return std::to_string(*whole);
  if (const auto number = parse_number(scalar)) return fmt::format("{}", *number);
  return scalar == "true" || scalar == "false" ? scalar : quote(scalar);
}

// A parser often stumbles some lines after the cause, and these causes cannot be seen in an editor.
std::string likely_fix(std::string_view yaml, const YAML::Exception& error) {
  const auto line_of = [&](std::size_t at) { return std::ranges::count(yaml.substr(0, at + 1), '\n') + 1; };
  if (trim(yaml).starts_with("```")) return "remove the ``` lines around it";
  if (const auto at = yaml.find(":\u00a0"); at != std::string_view::npos)
    return fmt::format("line {} has a no-break space after a colon; type a plain one", line_of(at));
  for (const std::string_view indent : {"\n\t", "\n  \t"}) {
    if (const auto at = yaml.find(indent); at != std::string_view::npos)
      return fmt::format("line {} is indented with a tab; use spaces", line_of(at));
  }
  if (contains(error.msg, "flow") && contains(yaml, "${"))
    return "inside {...} or [...], put \"${VAR}\" in quotes";
  return "indent with spaces, and quote a value that has *, : or # in it";
}

}  // namespace

Document::Document(std::filesystem::path file, LoadOptions options)
    : file_(std::move(file)), options_(std::move(options)) {}

Node Document::parse(std::string_view yaml) {
  std::shared_ptr<const YAML::Node> root;
  try {
    auto parts = YAML::LoadAll(std::string(yaml));
    std::erase_if(parts, [](const YAML::Node& part) { return part.IsNull(); });
    if (parts.size() > 1) {
      mistakes_.emplace_back(parts[1].Mark().line + 1, "a second YAML document starts here; remove the ---");
    }
    root = std::make_shared<YAML::Node>(parts.empty() ? YAML::Node(YAML::NodeType::Map) : parts[0]);
  } catch (const YAML::Exception& error) {
    mistakes_.emplace_back(
        std::max(error.mark.line, 0) + 1,
        fmt::format("not valid YAML: {} ({})", printable(error.msg, 80), likely_fix(yaml, error)));
  }
  return {*this, root, "", "", 1};
}

ConfigErrors Document::mistakes() const {
  ConfigErrors lines;
  for (const auto& [line, text] : std::set(mistakes_.begin(), mistakes_.end())) {
    lines.push_back(fmt::format("{}:{}: {}", file_.string(), line, text));
  }
  return lines;
}

Node::Node(Document& document, std::shared_ptr<const YAML::Node> value, std::string path, std::string key,
           int line)
    : document_(&document),
      value_(std::move(value)),
      path_(std::move(path)),
      key_(std::move(key)),
      line_(line) {}

bool Node::exists() const {
  return value_ && !value_->IsNull();
}

bool Node::is_blank() const {
  return value_ && value_->IsNull();
}

bool Node::is_map() const {
  return value_ && value_->IsMap();
}

std::string Node::source() const {
  return value_ && value_->IsScalar() ? value_->Scalar() : "";
}

void Node::error(std::string_view message) const {
  document_->mistakes_.emplace_back(
      line_, path_.empty() ? std::string(message) : fmt::format("{}: {}", path_, message));
}

void Node::unknown(std::string_view what, std::string_view name, std::vector<std::string> known) const {
  const auto nearest = closest(name, std::move(known), 1);
  error(fmt::format("unknown {} \"{}\"{}", what, printable(name, 80),
                    nearest.empty() ? "" : fmt::format(" (closest: \"{}\")", nearest[0])));
}

std::nullopt_t Node::expected(std::string_view what) const {
  // A value in the wrong place may be a key, so only a short one is repeated.
  constexpr std::size_t longest_quoted = 16;
  std::string found = is_map() ? "a map" : "a list";
  if (value_->IsScalar()) found = source().size() <= longest_quoted ? quote(source()) : "other text";
  error(fmt::format("expected {}, found {}", what, found));
  return std::nullopt;
}

Node Node::child(const YAML::Node& value, std::string path, std::string key, int line) const {
  return {*document_, std::make_shared<YAML::Node>(value), std::move(path), std::move(key), line};
}

Node Node::absent_child(std::string_view key) const {
  return {*document_, nullptr, child_path(path_, key), std::string(key), line_};
}

std::vector<Node> Node::items() const {
  std::vector<Node> items;
  if (!exists()) return items;
  if (!value_->IsSequence()) {
    expected("a list");
    return items;
  }
  for (const YAML::Node& item : *value_) {
    const int line = item.IsNull() ? line_ : item.Mark().line + 1;
    items.push_back(child(item, fmt::format("{}[{}]", path_, items.size()), key_, line));
    if (item.IsNull()) items.back().error("this has no value; fill it in or remove it");
  }
  return items;
}

std::vector<Node> Node::items_or_self() const {
  return exists() && !value_->IsSequence() ? std::vector{*this} : items();
}

std::vector<Node> Node::entries() const {
  std::vector<Node> entries;
  append_entries(entries, 0);
  return entries;
}

void Node::append_entries(std::vector<Node>& entries, int depth) const {
  if (!exists()) return;
  if (!is_map() || depth > deepest_merge) {
    expected(is_map() ? "fewer nested merges" : "a map of keys and values");
    return;
  }
  std::set<std::string> overridden;
  for (const Node& entry : entries) overridden.insert(entry.key_);
  std::map<std::string, int> first_lines;
  std::vector<Node> merges;
  for (const auto& pair : *value_) {
    const std::string key = pair.first.IsScalar() ? pair.first.Scalar() : "";
    const int line = pair.first.Mark().line + 1;
    Node entry = child(pair.second, key == "<<" ? path_ : child_path(path_, key), key, line);
    if (key == "<<") {
      std::ranges::move(entry.items_or_self(), std::back_inserter(merges));
    } else if (const auto [first, added] = first_lines.emplace(key, line); !added) {
      entry.error(fmt::format("duplicate key \"{}\", first given on line {}; keep one", key, first->second));
    } else if (key.empty() || printable(key, Catalogue::longest_model_name) != key) {
      entry.error("a key must be printable text of 1 to 256 bytes");
    } else if (!overridden.contains(key)) {
      entries.push_back(std::move(entry));
    }
  }
  for (const Node& merge : merges) merge.append_entries(entries, depth + 1);
}

std::optional<std::string> Node::text() const {
  // Taking it for absent would lift a limit without a word.
  if (is_blank()) error("this has no value; fill it in or remove it");
  if (!exists()) return std::nullopt;
  if (!value_->IsScalar()) return expected("a single value");
  auto expanded = expand_variables(value_->Scalar(), document_->options_.environment);
  if (expanded) return std::move(*expanded);
  const bool secret_section = (path_.starts_with("providers.") || path_.starts_with("keys[") ||
                               path_.starts_with("alerts.") || path_.starts_with("traces.")) &&
                              !contains(path_, ".limits.");
  if (document_->options_.needs_secrets || !secret_section) error(expanded.error().message);
  return std::nullopt;
}

std::string Node::json() const {
  std::string out;
  append_json(out, 0);
  return out;
}

void Node::append_json(std::string& out, int depth) const {
  if (depth > deepest_json || out.size() > longest_json) {
    error("this value is too large or too deep");
  } else if (!exists()) {
    out += "null";
  } else if (value_->IsScalar()) {
    out += scalar_json(text().value_or(""), value_->Tag() == "!");
  } else {
    out += is_map() ? '{' : '[';
    for (const Node& part : is_map() ? entries() : items()) {
      if (out.back() != '{' && out.back() != '[') out += ',';
      if (is_map()) out += quote(part.key_) + ':';
      part.append_json(out, depth + 1);
      if (out.size() > longest_json) break;
    }
    out += is_map() ? '}' : ']';
  }
}

Section::~Section() {
  for (const Node& entry : entries_) {
    // Keys that start with "x-" are a home for anchors.
    if (std::ranges::count(known_, entry.key()) > 0 || entry.path().starts_with("x-")) continue;
    // What follows a colon was meant as the value, and may be a secret.
    if (const auto colon = entry.key().find(':'); colon != std::string::npos) {
      node_.error(fmt::format("put a space after \"{}\"", entry.key().substr(0, colon + 1)));
    } else {
      entry.unknown("key", entry.key(), known_);
    }
  }
}

Node Section::operator[](std::string_view key) {
  known_.emplace_back(key);
  const auto found = std::ranges::find(entries_, key, &Node::key);
  return found == entries_.end() ? node_.absent_child(key) : *found;
}

Node Section::required(std::string_view key) {
  Node value = (*this)[key];
  const bool reported_already = node_.exists() && !node_.is_map();
  if (!value.exists() && !reported_already) node_.error(fmt::format("\"{}\" is required", key));
  return value;
}

}  // namespace sluice::config
