#include "resolver.hpp"

#include <netdb.h>

#include <cstring>

#include "sluice/core/scope_exit.hpp"
#include "sluice/net/contain.hpp"

namespace sluice::net {
namespace {

constexpr Duration refresh_after = 30s;

Addresses look_up(const config::HostPort& address, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int error = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &list);
  if (error != 0) return std::string(gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  std::vector<SocketAddress> found;
  for (const addrinfo* item = list; item != nullptr; item = item->ai_next) {
    found.push_back({.size = item->ai_addrlen});
    std::memcpy(&found.back().storage, item->ai_addr, item->ai_addrlen);
  }
  return found;
}

}  // namespace

Addresses look_up_now(const config::HostPort& address) {
  return look_up(address, 0);
}

struct Resolver::Entry : std::enable_shared_from_this<Entry> {
  // Known addresses stay in use while they are refreshed, and also if the refresh fails.
  std::optional<Addresses> known_or_start(const config::HostPort& address, Waiter& waiter,
                                          BlockingPool& lookups) {
    const std::scoped_lock lock(mutex);
    if (!looking && (!result || Clock::now() > found_at + refresh_after)) {
      looking = lookups.post([self = shared_from_this(), address] {
        Addresses found = std::string("internal error");
        contain("a name lookup", [&] { found = look_up_now(address); });
        self->finish(std::move(found));
      });
    }
    if (result) return result;
    wakers[&waiter] = waiter.remote_signal();
    return std::nullopt;
  }

  // Nothing while the lookup that `waiter` awaits is still running.
  std::optional<Addresses> result_for(Waiter& waiter) {
    const std::scoped_lock lock(mutex);
    if (wakers.contains(&waiter)) return std::nullopt;
    return result;
  }

  void unsubscribe(Waiter& waiter) {
    const std::scoped_lock lock(mutex);
    wakers.erase(&waiter);
  }

  void finish(Addresses found) {
    const std::scoped_lock lock(mutex);
    if (found || !result) result = std::move(found);
    found_at = Clock::now();
    looking = false;
    for (const auto& [waiter, wake] : std::exchange(wakers, {})) wake();
  }

  std::mutex mutex;
  Addresses result = std::string();
  TimePoint found_at;
  bool looking = false;
  std::map<Waiter*, std::function<void()>> wakers;
};

Task<Addresses> Resolver::resolve(const config::HostPort& address, Waiter& waiter, TimePoint deadline) {
  if (address.host.starts_with('/')) co_return std::vector(1, SocketAddress::of_path(address.host));
  if (auto literal = look_up(address, AI_NUMERICHOST)) co_return literal;
  const auto entry = entry_for(address);
  auto found = entry->known_or_start(address, waiter, lookups_);
  if (found) co_return std::move(*found);
  const ScopeExit unsubscribe([&] { entry->unsubscribe(waiter); });
  while (!found) {
    const Wake wake = co_await waiter.wait(deadline);
    if (wake != Wake::signalled) co_return std::string("the name server did not answer in time");
    found = entry->result_for(waiter);
  }
  co_return std::move(*found);
}

std::shared_ptr<Resolver::Entry> Resolver::entry_for(const config::HostPort& address) {
  const std::scoped_lock lock(mutex_);
  auto& entry = entries_[address.str()];
  if (!entry) entry = std::make_shared<Entry>();
  return entry;
}

}  // namespace sluice::net
