#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "sluice/core/recent_map.hpp"

namespace sluice::gateway {

// Small values that all loops keep between requests. The least recently written may be forgotten.
template <class Value>
class SharedCache {
 public:
  static constexpr std::size_t capacity = 10'000;

  void put(std::uint64_t key, Value value) {
    const std::scoped_lock lock(mutex_);
    values_.put(key, std::move(value));
  }
  std::optional<Value> get(std::uint64_t key) const {
    const std::scoped_lock lock(mutex_);
    return values_.get(key);
  }
  // Calls `change` under the lock with the value, or with a new one if there is none.
  void update(std::uint64_t key, const auto& change) {
    const std::scoped_lock lock(mutex_);
    Value value = values_.get(key).value_or(Value{});
    change(value);
    values_.put(key, std::move(value));
  }

 private:
  mutable std::mutex mutex_;
  RecentMap<std::uint64_t, Value> values_{capacity};
};

}  // namespace sluice::gateway
