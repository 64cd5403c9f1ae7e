#include "sluice/core/json_value.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <nlohmann/json.hpp>

namespace sluice {
namespace {

JsonValue sample_document() {
  return JsonValue::object({{"a \"name\"", "{a, b}: [\\"},
                            {"empty", JsonValue::array({JsonValue::object(), JsonValue::array()})},
                            {"numbers", JsonValue::array({1, 0.25, std::optional<int>()})}});
}

TEST(JsonValue, HasThreeLayouts) {
  const JsonValue json = sample_document();
  EXPECT_EQ(json.text(), R"({"a \"name\"":"{a, b}: [\\","empty":[{},[]],"numbers":[1,0.25,null]})");
  EXPECT_EQ(json.spaced(), R"({"a \"name\"": "{a, b}: [\\", "empty": [{}, []], "numbers": [1, 0.25, null]})");
  EXPECT_EQ(json.indented(), nlohmann::ordered_json::parse(json.text()).dump(2));
}

TEST(JsonValue, JoinsObjectsThatMayBeEmpty) {
  const JsonValue one = JsonValue::object({{"a", true}});
  EXPECT_EQ(JsonValue::object().add_members_of(one).add_members_of(JsonValue::object()).text(),
            R"({"a":true})");
  EXPECT_EQ(JsonValue::object({{"b", 2}}).add_members_of(one).text(), R"({"b":2,"a":true})");
}

TEST(JsonValue, ANumberThatJsonCannotHoldIsNull) {
  EXPECT_EQ(JsonValue(std::numeric_limits<double>::infinity()).text(), "null");
}

}  // namespace
}  // namespace sluice
