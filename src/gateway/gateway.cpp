#include "sluice/gateway/gateway.hpp"

#include "budgets.hpp"
#include "desk.hpp"
#include "refresh.hpp"
#include "services.hpp"

namespace sluice::gateway {

Gateway::Gateway(std::shared_ptr<const config::Config> config, net::LoopGroup& loops, store::Ledger& ledger)
    : services_(std::make_unique<Services>(config, loops, ledger)) {
  const Day today = config->calendar.day_of(WallClock::now());
  restore_spend(services_->admitter, *config, ledger.spend(today), today);
  services_->reporters.expect_names_of(*config);
  services_->set_snapshot(Snapshot(std::move(config)));
  apply_access(*services_, ledger.access(today));
  if (const config::Config& first = services_->snapshot()->config(); first.cluster && first.cluster->redis)
    services_->cluster = std::make_unique<ClusterLink>(*services_, first);
  desks_.push_back(open_admin_desk(*services_, loops));
  desks_.push_back(open_tool_desk(*services_, loops));
  std::erase(desks_, nullptr);
}

Gateway::~Gateway() = default;

bool Gateway::requires_key() const {
  return services_->snapshot()->requires_key();
}

bool Gateway::has_issued_keys() const {
  return services_->snapshot()->access()->any_key_issued;
}

void Gateway::reload(const std::shared_ptr<const config::Config>& config) {
  const Snapshot next(config, services_->snapshot()->generation() + 1);
  services_->handover.move_to(config, next.generation());
  services_->health.lift_demotions();
  services_->reporters.expect_names_of(*config);
  services_->reporters.last_reload_failed = false;
  for (const auto& desk : desks_) desk->reload(config);
  const std::scoped_lock lock(services_->succession);
  services_->set_snapshot(next.with_issued_keys(services_->snapshot()->access()));
}

void Gateway::note_failed_reload() {
  services_->reporters.last_reload_failed = true;
}

void Gateway::begin_drain() {
  services_->draining = true;
  for (const auto& desk : desks_) desk->begin_drain();
}

}  // namespace sluice::gateway
