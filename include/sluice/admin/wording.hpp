#pragma once

#include <string>
#include <string_view>

#include "sluice/core/record.hpp"

namespace sluice::admin {

// "1 turn", "12,000 tokens"
std::string counted(std::int64_t number, std::string_view noun);

// "$3.50", "at least $3.50" if some of the tokens have no price, or "no price".
std::string describe_cost(std::optional<Money> cost, bool has_unpriced = false);

// For the length of a pause or a conversation: "8 s", "12 min", "3 h 5 min".
std::string rough_duration(Duration duration);

// "the tools changed"
std::string_view describe_miss(const CacheMiss& miss);

// "opus failed (HTTP 529); sonnet was over budget". Empty if no model was passed over.
std::string describe_passed_over(const RequestRecord& request);

}  // namespace sluice::admin
