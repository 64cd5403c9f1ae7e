#pragma once

#include <optional>
#include <unordered_map>
#include <utility>

namespace sluice {

// Remembers at least the last `capacity` keys that were used, and at most twice as many.
template <class Key, class Value>
class RecentMap {
 public:
  explicit RecentMap(std::size_t capacity) : capacity_(capacity) {}

  void put(const Key& key, Value value) {
    if (newer_.size() >= capacity_ && !newer_.contains(key)) older_ = std::exchange(newer_, {});
    newer_.insert_or_assign(key, std::move(value));
  }

  std::optional<Value> get(const Key& key) const {
    for (const auto* generation : {&newer_, &older_}) {
      if (const auto found = generation->find(key); found != generation->end()) return found->second;
    }
    return std::nullopt;
  }

 private:
  std::size_t capacity_;
  std::unordered_map<Key, Value> newer_;
  std::unordered_map<Key, Value> older_;
};

}  // namespace sluice
