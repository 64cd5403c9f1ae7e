#include "gateway/warming/held_prompts.hpp"

#include <algorithm>
#include <utility>

namespace sluice::gateway {

void HeldPrompts::add(const Prompt& prompt, std::size_t limit) {
  remove_thread(prompt->thread);
  const std::size_t size = prompt->size();
  if (size > limit) return;
  entries_.emplace(prompt->thread, Entry{prompt, size, ++serial_});
  Share& share = shares_[prompt->user];
  share.threads.emplace(serial_, prompt->thread);
  share.size += size;
  size_ += size;
  while (size_ > limit) {
    const auto largest =
        std::ranges::max_element(shares_, {}, [](const auto& each) { return each.second.size; });
    remove_thread(largest->second.threads.begin()->second);
  }
}

void HeldPrompts::set_due(const Prompt& prompt, TimePoint due) {
  Entry* const entry = find(prompt);
  if (entry == nullptr) return;
  due_.erase({entry->due, prompt->thread});
  due_.emplace(due, prompt->thread);
  entry->due = due;
  entry->is_answered = true;
}

void HeldPrompts::remove(const Prompt& prompt) {
  if (find(prompt) != nullptr) remove_thread(prompt->thread);
}

std::pair<HeldPrompts::Prompt, TimePoint> HeldPrompts::suspend(std::uint64_t thread) {
  const auto found = entries_.find(thread);
  if (found == entries_.end() || found->second.due == never) return {};
  Entry& entry = found->second;
  due_.erase({entry.due, thread});
  return {entry.prompt, std::exchange(entry.due, never)};
}

void HeldPrompts::remove_thread(std::uint64_t thread) {
  const auto removed = entries_.extract(thread);
  if (!removed) return;
  const Entry& entry = removed.mapped();
  due_.erase({entry.due, thread});
  size_ -= entry.size;
  Share& share = shares_[entry.prompt->user];
  share.size -= entry.size;
  share.threads.erase(entry.serial);
  if (share.threads.empty()) shares_.erase(entry.prompt->user);
}

bool HeldPrompts::is_answered(std::uint64_t thread) const {
  const auto found = entries_.find(thread);
  return found != entries_.end() && found->second.is_answered;
}

HeldPrompts::Prompt HeldPrompts::take_next_due() {
  Entry& entry = entries_.at(due_.extract(due_.begin()).value().second);
  entry.due = never;
  return entry.prompt;
}

HeldPrompts::Entry* HeldPrompts::find(const Prompt& prompt) {
  const auto found = entries_.find(prompt->thread);
  return found != entries_.end() && found->second.prompt == prompt ? &found->second : nullptr;
}

}  // namespace sluice::gateway
