#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "sluice/core/escape.hpp"
#include "sluice/core/record.hpp"
#include "sluice/store/report.hpp"

namespace sluice::admin {

// The text of a JSON value. Money keeps every digit, a duration is in milliseconds, and a time in UTC.
class Json {
 public:
  struct Member;

  Json(std::nullptr_t) : text_("null") {}
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  Json(bool truth) : text_(truth ? "true" : "false") {}
  Json(std::string_view text) : text_(quote(text)) {}
  Json(const std::string& text) : text_(quote(text)) {}
  Json(const char* text) : text_(quote(text)) {}
  Json(Money money) : text_(money.exact()) {}
  Json(Day day) : Json(format_day(day)) {}
  Json(Duration duration);
  Json(WallTime time);
  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json(nullptr)) {}
  template <class Value>
  Json(const std::vector<Value>& values)
      : Json(array(values, [](const Value& value) { return Json(value); })) {}

  static Json object(std::initializer_list<Member> members);
  static Json array(const auto& items, const auto& describe) {
    Json json;
    for (const auto& item : items)
      json.text_.append(json.text_.empty() ? "[" : ",").append(describe(item).text_);
    json.text_ += json.text_.empty() ? "[]" : "]";
    return json;
  }

  // This object, with more members.
  Json with(std::initializer_list<Member> members) &&;
  std::string text() && { return std::move(text_); }

 private:
  Json() = default;

  std::string text_;
};

struct Json::Member {
  std::string_view name;
  Json value;
};

// Objects that several answers share. The figures have the names that a report gives them.
Json json_of(const store::Figures& figures);
Json json_of(const Caller& caller);

}  // namespace sluice::admin
