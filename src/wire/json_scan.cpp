#include <simdjson.h>

#include <new>

#include "sluice/core/text.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::wire {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(Buffer::padding >= simdjson::SIMDJSON_PADDING);

bool is_number(std::string_view token) {
  const auto skip = [&](std::string_view any_of) {
    const bool there = !token.empty() && any_of.find(token[0]) != std::string_view::npos;
    if (there) token.remove_prefix(1);
    return there;
  };
  const auto skip_digits = [&] {
    const std::size_t before = token.size();
    while (!token.empty() && is_digit(token[0])) token.remove_prefix(1);
    return token.size() < before;
  };
  skip("-");
  if (!skip("0") && !skip_digits()) return false;
  if (skip(".") && !skip_digits()) return false;
  if (skip("eE")) {
    skip("+-");
    if (!skip_digits()) return false;
  }
  return token.empty();
}

JsonKind kind_of_atom(std::string_view token) {
  if (token == "null") return JsonKind::null;
  if (token == "true" || token == "false") return JsonKind::boolean;
  return is_number(token) ? JsonKind::number : JsonKind::absent;
}

// Walks simdjson's tokens once and writes a node for each value.
class Indexer {
 public:
  Indexer(std::string_view text, Buffer& nodes) : text_(text), nodes_(nodes) {}

  JsonError error() const { return error_; }

  // Returns the offset after the value, or 0 on an error.
  std::uint32_t add(ondemand::value& value, const char* key, std::size_t depth) {
    std::string_view token = value.raw_json_token();
    const std::uint32_t begin = offset_of(token.data());
    if (begin >= text_.size()) return 0;
    if (count_ == JsonDocument::max_values) return fail(JsonError::too_many_values);
    const std::uint32_t index = count_++;
    nodes_.prepare(sizeof(JsonNode));
    nodes_.commit(sizeof(JsonNode));

    std::uint32_t end = 0;
    JsonKind kind = JsonKind::string;
    if (text_[begin] == '{' || text_[begin] == '[') {
      if (depth == JsonDocument::max_depth) return fail(JsonError::too_deep);
      kind = text_[begin] == '{' ? JsonKind::object : JsonKind::array;
      end = kind == JsonKind::object ? add_members(value, begin, depth) : add_elements(value, begin, depth);
    } else {
      while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
      if (text_[begin] != '"') {
        kind = kind_of_atom(token);
      } else if (value.get_raw_json_string().error() != simdjson::SUCCESS) {
        return 0;
      }
      end = kind == JsonKind::absent ? 0 : offset_of(token.data() + token.size());
    }
    const std::uint32_t key_begin = key == nullptr ? 0 : offset_of(key);
    const std::uint32_t key_size = key == nullptr ? 0 : key_end(begin) - key_begin;
    new (nodes_.data() + index * sizeof(JsonNode))
        JsonNode{begin, end, key_begin, key_size, count_ - index, kind};
    return end;
  }

 private:
  std::uint32_t add_members(ondemand::value& value, std::uint32_t begin, std::size_t depth) {
    ondemand::object object;
    if (value.get_object().get(object) != simdjson::SUCCESS) return 0;
    std::uint32_t end = begin + 1;
    for (auto result : object) {
      if (result.error() != simdjson::SUCCESS) return 0;
      ondemand::field& field = result.value_unsafe();
      end = add(field.value(), field.key().raw(), depth + 1);
      if (end == 0) return 0;
    }
    return after_closer(end, '}');
  }

  std::uint32_t add_elements(ondemand::value& value, std::uint32_t begin, std::size_t depth) {
    ondemand::array array;
    if (value.get_array().get(array) != simdjson::SUCCESS) return 0;
    std::uint32_t end = begin + 1;
    for (auto result : array) {
      if (result.error() != simdjson::SUCCESS) return 0;
      end = add(result.value_unsafe(), nullptr, depth + 1);
      if (end == 0) return 0;
    }
    return after_closer(end, ']');
  }

  std::uint32_t after_closer(std::uint32_t from, char closer) const {
    while (from < text_.size() && is_space(text_[from])) ++from;
    return from < text_.size() && text_[from] == closer ? from + 1 : 0;
  }

  // Only a colon and spaces stand between a key's closing quote and its value.
  std::uint32_t key_end(std::uint32_t value_begin) const {
    std::uint32_t at = value_begin - 1;
    while (text_[at] != '"') --at;
    return at;
  }

  std::uint32_t offset_of(const char* at) const { return static_cast<std::uint32_t>(at - text_.data()); }

  std::uint32_t fail(JsonError error) {
    error_ = error;
    return 0;
  }

  std::string_view text_;
  Buffer& nodes_;
  std::uint32_t count_ = 0;
  JsonError error_ = JsonError::malformed;
};

}  // namespace

Result<JsonDocument, JsonError> JsonDocument::scan(const Buffer& text) {
  std::string_view view = text.view();
  if (view.starts_with("\xef\xbb\xbf")) view.remove_prefix(3);
  return scan_padded(view, view.data());
}

Result<JsonDocument, JsonError> JsonDocument::scan(std::string_view text) {
  const Buffer copy(text);
  return scan_padded(copy.view(), text.data());
}

Result<JsonDocument, JsonError> JsonDocument::scan_padded(std::string_view padded, const char* original) {
  const std::string_view content = trim(padded);
  const bool enclosed = (content.starts_with('{') && content.ends_with('}')) ||
                        (content.starts_with('[') && content.ends_with(']'));
  if (!enclosed) return JsonError::malformed;

  // Reserves address space for the largest text it has met, and touches four bytes of it per token.
  thread_local ondemand::parser parser;
  ondemand::document tokens;
  ondemand::value root;
  const auto error =
      parser.iterate(padded.data(), padded.size(), padded.size() + Buffer::padding).get(tokens);
  if (error == simdjson::UTF8_ERROR) return JsonError::not_utf8;
  if (error != simdjson::SUCCESS || tokens.get_value().get(root) != simdjson::SUCCESS) {
    return JsonError::malformed;
  }

  JsonDocument document;
  document.text_ = original;
  document.nodes_.prepare(32 * sizeof(JsonNode) + padded.size() / 2);
  Indexer indexer(padded, document.nodes_);
  const std::uint32_t end = indexer.add(root, nullptr, 0);
  if (end == 0 || !trim(padded.substr(end)).empty()) return indexer.error();
  return document;
}

Json JsonDocument::root() const {
  if (nodes_.size() == 0) return {};
  return {text_, std::launder(reinterpret_cast<const JsonNode*>(nodes_.data()))};
}

}  // namespace sluice::wire
