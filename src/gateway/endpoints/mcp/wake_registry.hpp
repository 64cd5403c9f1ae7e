#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace sluice::gateway {

// Lets any thread wake requests by a name. It holds at most one entry for each client's connection.
class WakeRegistry {
  using Entries = std::multimap<std::string, std::function<void()>>;

 public:
  // An entry, for as long as this object exists. `wake` runs under the registry's lock, so it must only post.
  class Registration {
   public:
    Registration(WakeRegistry& registry, std::string name, std::function<void()> wake) : registry_(registry) {
      const std::scoped_lock lock(registry_.mutex_);
      entry_ = registry_.entries_.emplace(std::move(name), std::move(wake));
    }
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() {
      const std::scoped_lock lock(registry_.mutex_);
      registry_.entries_.erase(entry_);
    }

   private:
    WakeRegistry& registry_;
    Entries::iterator entry_;
  };

  void notify(const std::string& name = {}) {
    const std::scoped_lock lock(mutex_);
    for (auto [entry, end] = entries_.equal_range(name); entry != end; ++entry) entry->second();
  }

 private:
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace sluice::gateway
