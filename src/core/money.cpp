#include "sluice/core/money.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "sluice/core/text.hpp"

namespace sluice {
namespace {

constexpr int nano_places = 9;
constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t power_of_ten(std::int64_t exponent) {
  std::int64_t power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

std::optional<Money> parse_decimal(std::string_view text, bool rounds) {
  text = trim(text);
  std::int64_t shift = nano_places;
  if (const auto e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent = parse_integer(text.substr(text.substr(e + 1).starts_with('+') ? e + 2 : e + 1));
    if (!exponent || *exponent > 18 || *exponent < -18) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, e);
  }
  std::string digits(text);
  if (const auto point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (!std::ranges::all_of(digits, is_digit)) return std::nullopt;
  for (; shift < 0 && digits.size() > 1 && digits.back() == '0'; ++shift) digits.pop_back();
  bool rounds_up = false;
  for (; shift < 0 && rounds && !digits.empty(); ++shift) {
    rounds_up = digits.back() >= '5';
    digits.pop_back();
    if (digits.empty()) digits = "0";
  }
  const auto number = parse_integer(digits);
  if (!number || shift < 0 || shift > 18) return std::nullopt;
  const WideInteger nanos = WideInteger{*number} * power_of_ten(shift) + (rounds_up ? 1 : 0);
  if (nanos > power_of_ten(18)) return std::nullopt;
  return Money::from_nanos(static_cast<std::int64_t>(nanos));
}

}  // namespace

std::optional<Money> Money::parse(std::string_view text) {
  return parse_decimal(text, false);
}

std::optional<Money> Money::parse_rounded(std::string_view text) {
  return parse_decimal(text, true);
}

std::string Money::exact() const {
  std::string text = rounded(nano_places);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string Money::rounded(int places) const {
  const std::int64_t units = round_to_money(std::abs(nanos_), power_of_ten(nano_places - places)).nanos();
  const std::int64_t one = power_of_ten(places);
  return fmt::format("{}{}.{:0{}}", nanos_ < 0 && units > 0 ? "-" : "", units / one, units % one, places);
}

std::string Money::display() const {
  int places = 2;
  const auto has_more_digits = [&] { return nanos_ % power_of_ten(nano_places - places) != 0; };
  const auto shows_three_digits = [&] { return std::abs(nanos_) >= power_of_ten(nano_places - places + 2); };
  while (has_more_digits() && !shows_three_digits()) ++places;
  return nanos_ < 0 ? "-$" + rounded(places).substr(1) : "$" + rounded(places);
}

Money Money::times(Money rate) const {
  if (nanos_ < 0) return Money() - (Money() - *this).times(rate);
  return round_to_money(WideInteger{nanos_} * rate.nanos_, nanos_per_dollar);
}

Money& Money::operator+=(Money other) {
  if (__builtin_add_overflow(nanos_, other.nanos_, &nanos_)) nanos_ = largest;
  return *this;
}

std::optional<Factor> Factor::parse(std::string_view text) {
  constexpr Money highest = Money::from_nanos(1000 * Money::nanos_per_dollar);
  const auto per_dollar = Money::parse(text);
  return per_dollar && *per_dollar <= highest ? std::optional(Factor(*per_dollar)) : std::nullopt;
}

Money round_to_money(WideInteger numerator, std::int64_t denominator) {
  const WideInteger nanos = (numerator + denominator / 2) / denominator;
  return Money::from_nanos(nanos > largest ? largest : static_cast<std::int64_t>(nanos));
}

}  // namespace sluice
