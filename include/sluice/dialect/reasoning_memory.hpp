#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "sluice/core/reasoning.hpp"

namespace sluice::dialect {

// Reasoning state between one turn and the next. Safe to use from any thread. When it is full, the
// oldest records go first.
class ReasoningMemory {
 public:
  static constexpr std::size_t default_capacity = std::size_t{32} << 20;
  static constexpr Duration lifetime = std::chrono::hours(72);

  using Journal = std::function<void(const ReasoningRecord&)>;

  // `journal` is called with each new record, on the caller's thread, before remember() returns.
  explicit ReasoningMemory(Journal journal = {}, std::size_t capacity = default_capacity)
      : journal_(std::move(journal)), capacity_(capacity) {}

  void remember(ReasoningRecord record, WallTime now);
  // The same for a record that the journal already has.
  void restore(ReasoningRecord record, WallTime now);

  std::shared_ptr<const ReasoningRecord> find(std::string_view user, std::uint64_t handle,
                                              WallTime now) const;
  std::size_t bytes() const;

 private:
  void forget_oldest();

  Journal journal_;
  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const ReasoningRecord>> by_age_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const ReasoningRecord>> by_key_;
  std::size_t bytes_ = 0;
};

}  // namespace sluice::dialect
