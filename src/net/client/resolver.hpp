#pragma once

#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "../socket.hpp"
#include "sluice/config/address.hpp"
#include "sluice/core/result.hpp"
#include "sluice/net/blocking_pool.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::net {

// At least one address, or why there is none.
using Addresses = Result<std::vector<SocketAddress>, std::string>;

// Blocks the calling thread.
Addresses look_up_now(const config::HostPort& address);

// Looks names up off the loops, and remembers the answers. A lookup cannot be cancelled, so each has its own
// thread and nothing waits for it: a slow name delays neither other names nor the exit. Each host that a
// config has named has one entry, and at most one lookup at a time.
class Resolver {
 public:
  Task<Addresses> resolve(const config::HostPort& address, Waiter& waiter, TimePoint deadline);

 private:
  struct Entry;

  std::shared_ptr<Entry> entry_for(const config::HostPort& address);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  BlockingPool lookups_{{.threads = std::numeric_limits<std::size_t>::max(), .waits_for_jobs = false}};
};

}  // namespace sluice::net
