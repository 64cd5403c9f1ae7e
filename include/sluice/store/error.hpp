#pragma once

#include <stdexcept>

namespace sluice::store {

// Its text names the cause and the fix, and may be shown to the user as it is.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sluice::store
