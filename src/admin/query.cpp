#include "sluice/admin/query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/core/url_encoding.hpp"

namespace sluice::admin {

std::size_t one_of(std::string_view word, std::span<const std::string_view> known,
                   std::string_view error_prefix) {
  const auto found = std::ranges::find(known, word);
  if (found != known.end()) return static_cast<std::size_t>(found - known.begin());
  const std::string shown = printable(word, 80);
  const std::vector<std::string> names(known.begin(), known.end());
  throw BadInput(fmt::format(R"({} "{}" (closest: "{}"); use {})", error_prefix, shown,
                             join(closest(shown, names, 1)), join(names)));
}

Query::Query(std::string_view encoded, std::span<const std::string_view> known) {
  for (const std::string_view pair : split_list(encoded, '&')) {
    const std::string_view name = pair.substr(0, pair.find('='));
    one_of(name, known, "unknown parameter");
    std::string value = form_value(pair, name);
    if (printable(value, longest_value) != value)
      throw BadInput(fmt::format("{}: expected printable UTF-8 of at most {} bytes", name, longest_value));
    if (!values_.emplace(name, std::move(value)).second)
      throw BadInput(fmt::format("{}: it is given twice; give it once", name));
  }
}

std::string Query::operator[](std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::size_t Query::limit(std::size_t usual, std::int64_t most) const {
  const std::string given = (*this)["limit"];
  if (given.empty()) return usual;
  const std::int64_t number = parse_integer(given).value_or(0);
  if (number < 1 || number > most) throw BadInput(fmt::format("limit: expected 1 to {}", most));
  return static_cast<std::size_t>(number);
}

}  // namespace sluice::admin
