#include "refresh.hpp"

#include "budgets.hpp"

namespace sluice::gateway {

void apply_access(Services& services, const store::Access& access) {
  const std::scoped_lock lock(services.succession);
  services.set_snapshot(services.snapshot()->with_issued_keys(std::make_shared<const store::Access>(access)));
  apply_grants(services.admitter, access.grants);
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
  co_return applied->load();
}

}  // namespace sluice::gateway
