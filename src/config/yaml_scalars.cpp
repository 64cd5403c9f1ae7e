#include <fmt/format.h>

#include <algorithm>

#include "sluice/config/yaml.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {

std::optional<std::vector<std::string>> Node::texts() const {
  if (!exists()) return std::nullopt;
  std::vector<std::string> texts;
  for (const Node& item : items_or_self()) {
    if (auto text = item.text()) texts.push_back(std::move(*text));
  }
  return texts;
}

std::optional<std::string> Node::header_name() const {
  auto name = text();
  if (name && !Headers::is_valid_name(*name)) return expected("a header name");
  return name;
}

std::optional<std::filesystem::path> Node::file_path() const {
  const auto name = text();
  if (!name) return std::nullopt;
  if (name->empty()) return expected("a path");
  const Environment& environment = document_->options().environment;
  if (const auto home = environment.find("HOME"); name->starts_with("~/") && home != environment.end()) {
    return std::filesystem::path(home->second) / name->substr(2);
  }
  return document_->file().parent_path() / *name;
}

std::optional<bool> Node::boolean() const {
  const auto written = text();
  if (!written) return std::nullopt;
  const std::string word = to_lower(*written);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return expected("true or false");
}

std::optional<std::int64_t> Node::integer(std::int64_t least, std::int64_t most) const {
  auto written = text();
  if (!written) return std::nullopt;
  std::erase(*written, '_');
  const auto number = parse_integer(trim(*written));
  if (number && *number >= least && *number <= most) return number;
  return expected(fmt::format("a whole number from {} to {}", least, most));
}

std::optional<Duration> Node::duration(Duration least) const {
  const auto written = text();
  if (!written) return std::nullopt;
  const auto parsed = parse_duration(*written);
  if (!parsed) return expected("a duration with its unit (ms, s, min, h or d), such as 30s");
  if (*parsed < least) return expected("a duration of at least " + format_duration(least));
  return parsed;
}

std::optional<Money> Node::money() const {
  auto written = text();
  if (!written) return std::nullopt;
  std::erase(*written, '_');
  const auto amount = Money::parse(*written);
  return amount ? amount : expected("an amount such as 3.50, with at most nine decimal places");
}

std::optional<std::size_t> Node::byte_size() const {
  constexpr double largest = 0x1p40;
  const auto written = text();
  if (!written) return std::nullopt;
  const auto digits = std::min(written->find_first_not_of("0123456789."), written->size());
  const std::string unit = to_lower(trim(std::string_view(*written).substr(digits)));
  const std::map<std::string_view, double> units{{"", 1},         {"b", 1},       {"kb", 1e3},
                                                 {"mb", 1e6},     {"gb", 1e9},    {"kib", 0x1p10},
                                                 {"mib", 0x1p20}, {"gib", 0x1p30}};
  const auto number = parse_number(written->substr(0, digits));
  const double bytes = number && units.contains(unit) ? *number * units.at(unit) : 0;
  if (bytes < 1 || bytes > largest) return expected("a size such as 512KiB or 64MiB");
  return static_cast<std::size_t>(bytes);
}

std::optional<std::string> Node::one_of(const std::vector<std::string_view>& names) const {
  const auto index = index_in(names);
  return index ? std::optional(std::string(names[*index])) : std::nullopt;
}

std::optional<std::size_t> Node::index_in(const std::vector<std::string_view>& names) const {
  const auto word = text();
  if (!word) return std::nullopt;
  const auto found = std::ranges::find(names, to_lower(*word));
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  const std::vector<std::string> known(names.begin(), names.end());
  expected(fmt::format("one of {} (closest: \"{}\")", join(known), closest(*word, known, 1)[0]));
  return std::nullopt;
}

}  // namespace sluice::config
