#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sluice::admin {

// An invalid request or option. Its text names the cause and the fix.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The position of `word` among `known`. Otherwise throws BadInput, which begins with `error_prefix`.
std::size_t one_of(std::string_view word, std::span<const std::string_view> known,
                   std::string_view error_prefix);

// The parameters of a URL.
class Query {
 public:
  static constexpr std::size_t longest_value = 512;

  // Throws BadInput for a name that is not known, so that a misspelt filter is not silently ignored.
  Query(std::string_view encoded, std::span<const std::string_view> known);

  // Empty if it is absent.
  std::string operator[](std::string_view name) const;
  // The parameter `limit`, or `usual` if it is absent. Throws BadInput unless it is 1 to `most`.
  std::size_t limit(std::size_t usual, std::int64_t most) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace sluice::admin
