#include "refresh.hpp"

#include "budgets.hpp"

namespace sluice::gateway {

namespace {

// Gives a command that reads the cluster's ledger this node's latest rows, if PostgreSQL is prompt.
net::Task<> await_shipment(store::Replicator& replicator, net::Waiter& waiter) {
  const auto shipped = std::make_shared<std::atomic<bool>>(false);
  replicator.replicate([shipped, wake = waiter.remote_signal()] {
    *shipped = true;
    wake();
  });
  const TimePoint deadline = Clock::now() + 1s;
  for (net::Wake wake = net::Wake::signalled; wake == net::Wake::signalled && !*shipped;)
    wake = co_await waiter.wait(deadline);
}

void put_in_force(Services& services, const store::Access& access) {
  const std::scoped_lock lock(services.succession);
  const auto snapshot = services.snapshot();
  if (snapshot->access() && snapshot->access()->read_at > access.read_at) return;
  apply_grants(services.admitter, access.grants);
  services.set_snapshot(snapshot->with_issued_keys(std::make_shared<const store::Access>(access)));
}

}  // namespace

void apply_access(Services& services, const store::Access& access) {
  const bool is_first = !services.snapshot()->access();
  put_in_force(services, access);
  if (store::Replicator* const replicator = services.ledger.replicator(); replicator != nullptr && is_first)
    replicator->watch_access([&services](const store::Access& changed) { put_in_force(services, changed); });
}

net::Task<bool> refresh(Services& services, net::Waiter& waiter) {
  const auto applied = std::make_shared<std::atomic<bool>>(false);
  // The ledger's thread may call back after the gateway is gone, so the work moves to a loop first.
  const auto access = std::make_shared<store::Access>();
  const std::function<void()> apply_on_loop =
      waiter.loop().remote([&services, access, applied, wake = waiter.remote_signal()] {
        apply_access(services, *access);
        *applied = true;
        wake();
      });
  bool waiting = services.ledger.refresh([access, apply_on_loop](store::Access read) {
    *access = std::move(read);
    apply_on_loop();
  });
  const TimePoint deadline = Clock::now() + 5s;
  while (waiting && !*applied) {
    const net::Wake wake = co_await waiter.wait(deadline);
    waiting = wake == net::Wake::signalled;
  }
  store::Replicator* const replicator = services.ledger.replicator();
  if (*applied && replicator != nullptr) co_await await_shipment(*replicator, waiter);
  co_return applied->load();
}

}  // namespace sluice::gateway
