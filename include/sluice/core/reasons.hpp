#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/time.hpp"

namespace sluice {

// A model that would have come before the one that answered, and why it did not.
struct PassedOver {
  enum class Reason : std::uint8_t {
    failed,
    slow,
    breaker,
    rest,
    disabled,
    demoted,
    limit,
    budget,
    unfit,
    restriction,
    affinity,
    stage,
  };
  static constexpr std::array<std::string_view, 12> reason_names{
      "failed", "slow",   "breaker", "rest",        "disabled", "demoted",
      "limit",  "budget", "unfit",   "restriction", "affinity", "stage"};

  std::string model;
  Reason reason = Reason::failed;
  std::string detail;  // in Sluice's own words: "HTTP 529"

  std::string_view reason_name() const { return reason_names.at(static_cast<std::size_t>(reason)); }
  // "opus failed (HTTP 529)"
  std::string describe() const;

  bool operator==(const PassedOver&) const = default;
};

// What was decided for a request, as it was at the time. The lists are in their stored form, with an item on
// each line.
struct Reasons {
  static constexpr std::size_t most_models = 32;
  static constexpr std::size_t longest_text = 600;

  std::string chain;
  std::string passed_over;
  std::string waited_for;  // the cause of its longest wait
  std::string refusal;     // what the client was told, without any provider's words
  std::optional<Duration> retry_after;

  void add_passed_over(const PassedOver& model);
  std::vector<PassedOver> passed_over_models() const;

  bool operator==(const Reasons&) const = default;
};

}  // namespace sluice
