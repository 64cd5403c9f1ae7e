#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "gateway/warming/held_prompt.hpp"

namespace sluice::gateway {

// At most one prompt for each thread, within a total size, and when each is due. It is not thread-safe.
class HeldPrompts {
 public:
  using Prompt = std::shared_ptr<HeldPrompt>;

  // It replaces its thread's last prompt, and is not due. To make room, the user who holds most loses their
  // oldest, which may be this one.
  void add(const Prompt& prompt, std::size_t limit);
  // These two do nothing for a prompt that has been dropped or replaced.
  void set_due(const Prompt& prompt, TimePoint due);
  void remove(const Prompt& prompt);

  // Its thread's answered prompt is no longer due. Returns it, and when it was.
  std::pair<Prompt, TimePoint> suspend(std::uint64_t thread);
  void remove_thread(std::uint64_t thread);
  bool is_answered(std::uint64_t thread) const;
  void clear() { *this = {}; }

  TimePoint next_due() const { return due_.empty() ? never : due_.begin()->first; }
  // The prompt stays held, but is no longer due.
  Prompt take_next_due();

  std::size_t count() const { return entries_.size(); }
  std::size_t size() const { return size_; }

 private:
  struct Entry {
    Prompt prompt;
    std::size_t size = 0;
    std::uint64_t serial = 0;
    TimePoint due = never;
    bool is_answered = false;
  };
  struct Share {
    std::size_t size = 0;
    std::map<std::uint64_t, std::uint64_t> threads;  // by serial
  };

  Entry* find(const Prompt& prompt);

  std::unordered_map<std::uint64_t, Entry> entries_;  // by thread
  std::map<std::string, Share> shares_;               // by user
  std::set<std::pair<TimePoint, std::uint64_t>> due_;
  std::size_t size_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace sluice::gateway
