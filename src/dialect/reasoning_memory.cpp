#include "sluice/dialect/reasoning_memory.hpp"

#include "sluice/core/text.hpp"

namespace sluice::dialect {
namespace {

std::size_t size_of(const ReasoningRecord& record) {
  constexpr std::size_t index_entries = 96;
  return sizeof(record) + index_entries + record.user.size() + record.state.size();
}

}  // namespace

void ReasoningMemory::remember(ReasoningRecord record, WallTime now) {
  if (journal_) journal_(record);
  restore(std::move(record), now);
}

void ReasoningMemory::restore(ReasoningRecord record, WallTime now) {
  auto kept = std::make_shared<const ReasoningRecord>(std::move(record));
  const std::scoped_lock lock(mutex_);
  bytes_ += size_of(*kept);
  by_key_[stable_hash(kept->user, kept->handle)] = kept;
  by_age_.push_back(std::move(kept));
  while (!by_age_.empty() && (bytes_ > capacity_ || by_age_.front()->expires <= now)) forget_oldest();
}

std::shared_ptr<const ReasoningRecord> ReasoningMemory::find(std::string_view user, std::uint64_t handle,
                                                             WallTime now) const {
  const std::uint64_t key = stable_hash(user, handle);
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  // The hash can be made to collide, so it is no proof of whose record this is.
  if (found == by_key_.end() || found->second->user != user || found->second->expires <= now) return nullptr;
  return found->second;
}

std::size_t ReasoningMemory::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void ReasoningMemory::forget_oldest() {
  const auto& oldest = by_age_.front();
  const auto indexed = by_key_.find(stable_hash(oldest->user, oldest->handle));
  if (indexed != by_key_.end() && indexed->second == oldest) by_key_.erase(indexed);
  bytes_ -= size_of(*oldest);
  by_age_.pop_front();
}

}  // namespace sluice::dialect
