#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/core/calendar.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/money.hpp"
#include "sluice/core/time.hpp"

namespace sluice {

// The text of a JSON value, for every document outside the translation of requests and events. Members keep
// their order. Money keeps every digit, a duration is in milliseconds, and a time is in UTC.
//
//   JsonValue::object({{"name", name}, {"models", JsonValue::array(models, describe)}}).text()
class JsonValue {
 public:
  struct Member;

  JsonValue(std::nullptr_t) : text_("null") {}
  JsonValue(std::integral auto number) : text_(std::to_string(number)) {}
  JsonValue(double number);  // in its shortest form; null if it is not finite
  JsonValue(bool truth) : text_(truth ? "true" : "false") {}
  JsonValue(std::string_view text) : text_(quote(text)) {}
  JsonValue(const std::string& text) : text_(quote(text)) {}
  JsonValue(const char* text) : text_(quote(text)) {}
  JsonValue(Escaped text);
  JsonValue(Money money) : text_(money.exact()) {}
  JsonValue(Day day) : JsonValue(format_day(day)) {}
  JsonValue(Duration duration);
  JsonValue(WallTime time);
  template <class Value>
  JsonValue(const std::optional<Value>& value) : JsonValue(value ? JsonValue(*value) : JsonValue(nullptr)) {}
  template <class Value>
  JsonValue(const std::vector<Value>& values)
      : JsonValue(array(values, [](const Value& value) { return value; })) {}

  // Text that is already one JSON value. It is not checked.
  static JsonValue raw(std::string_view json);
  static JsonValue object() { return raw("{}"); }
  static JsonValue object(std::initializer_list<Member> members);
  static JsonValue array() { return raw("[]"); }
  static JsonValue array(std::initializer_list<JsonValue> elements);
  // One element for each item: what `describe` returns for it.
  static JsonValue array(const auto& items, const auto& describe) {
    JsonValue json = array();
    for (const auto& item : items) json.push_back(describe(item));
    return json;
  }

  // These four need an object or array with no white space around it or, if it is empty, inside it.
  JsonValue& add(std::string_view name, const JsonValue& value);
  JsonValue& add_members_of(const JsonValue& object);
  JsonValue with(std::initializer_list<Member> members) &&;
  JsonValue& push_back(const JsonValue& element);

  // For an object or an array.
  bool empty() const { return text_.size() == 2; }

  // With no white space.
  const std::string& text() const& { return text_; }
  std::string text() && { return std::move(text_); }
  // On one line, with a space after each comma and colon.
  std::string spaced() const;
  // A line for each member and element, indented by two spaces a level.
  std::string indented() const;

 private:
  JsonValue() = default;

  // Removes the closing bracket, adds a comma if one is needed, reserves room for `more` bytes, and returns
  // the bracket.
  char reopen(std::size_t more);

  std::string text_;
};

struct JsonValue::Member {
  std::string_view name;
  JsonValue value;
};

}  // namespace sluice
