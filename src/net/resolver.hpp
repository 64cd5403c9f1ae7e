#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "sluice/config/address.hpp"
#include "sluice/net/waiter.hpp"
#include "socket.hpp"

namespace sluice::net {

// At least one address, or why there is none.
using Addresses = Result<std::vector<SocketAddress>, std::string>;

// Blocks.
Addresses look_up_now(const config::HostPort& address);

// Looks names up off the loops. A lookup cannot be cancelled, so each has a thread that nobody joins:
// a slow name delays neither the other names nor the exit. One entry, and at most one thread, for each
// provider's host.
class Resolver {
 public:
  Task<Addresses> resolve(const config::HostPort& address, Waiter& waiter, TimePoint deadline);

 private:
  struct Entry;

  std::shared_ptr<Entry> entry_for(const config::HostPort& address);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace sluice::net
