#pragma once

#include <optional>

#include "sluice/core/money.hpp"
#include "sluice/core/usage.hpp"

namespace sluice {

// Dollars per million tokens of each kind.
struct Rates {
  Money input;
  Money cached_input;
  Money cache_write;
  Money cache_write_long;
  Money output;

  Rates& operator+=(const Rates& other);
  bool operator==(const Rates&) const = default;
};

struct Price {
  // Once the whole input passes `above`, these rates apply to the whole request.
  struct LongContext {
    Tokens above = 0;
    Rates rates;
  };

  Rates rates;
  std::optional<LongContext> long_context;

  const Rates& rates_for(Tokens input) const;
  Price with_surcharge(const Rates& surcharge) const;
};

// Rounded once, half up, to a nano-dollar.
Money cost_of(const Usage& usage, const Rates& rates);

// For counts summed over many attempts. Their uncached input cannot be derived, so the caller gives it.
Money cost_of(const Usage& usage, Tokens fresh_input, const Rates& rates);

}  // namespace sluice
