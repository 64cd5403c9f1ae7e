#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace sluice::gateway {

// Lets any thread reach requests by a name. It holds at most one entry for each client's connection.
class Switchboard {
  using Entries = std::multimap<std::string, std::function<void()>>;

 public:
  // Can be rung while it lives. `on_ring` runs under the lock, so it must only post.
  class Line {
   public:
    Line(Switchboard& board, std::string name, std::function<void()> on_ring) : board_(board) {
      const std::scoped_lock lock(board_.mutex_);
      entry_ = board_.entries_.emplace(std::move(name), std::move(on_ring));
    }
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() {
      const std::scoped_lock lock(board_.mutex_);
      board_.entries_.erase(entry_);
    }

   private:
    Switchboard& board_;
    Entries::iterator entry_;
  };

  void ring(const std::string& name = {}) {
    const std::scoped_lock lock(mutex_);
    for (auto [entry, end] = entries_.equal_range(name); entry != end; ++entry) entry->second();
  }

 private:
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace sluice::gateway
