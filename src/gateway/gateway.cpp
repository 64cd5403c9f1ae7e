#include "sluice/gateway/gateway.hpp"

#include "gateway/endpoints/admin/admin_handler.hpp"
#include "gateway/endpoints/admin/sign_on_handler.hpp"
#include "gateway/endpoints/control_handler.hpp"
#include "gateway/endpoints/health_handler.hpp"
#include "gateway/endpoints/mcp/mcp_handler.hpp"
#include "gateway/endpoints/metrics_handler.hpp"
#include "gateway/endpoints/models_handler.hpp"
#include "gateway/endpoints/runs_handler.hpp"
#include "gateway/http/preflight_handler.hpp"
#include "gateway/http/router.hpp"
#include "gateway/inference/inference_handler.hpp"
#include "gateway/observe/readings.hpp"
#include "gateway/warming/refresh.hpp"

namespace sluice::gateway {

// Each part is given the few others that it uses, so each comes after those. Only this file sees them all.
struct Gateway::Parts {
  Parts(const std::shared_ptr<const config::Config>& first, net::LoopGroup& loops, store::Ledger& own_ledger)
      : ledger(own_ledger),
        snapshots(Snapshot(first)),
        revocations(loops, snapshots),
        admitter(loops[0], first, ledger),
        migration(first, admitter, ledger),
        disabled(first->data_dir),
        reporters(*first, admitter, health),
        lessons(first->data_dir),
        reasoning(first->data_dir, first->reasoning),
        warmer(
            loops[0], conversations,
            [this](const HeldPrompt& held, net::Exchange& exchange) { return send_refresh(held, exchange); }),
        attempts(loops, health, credentials),
        ledger_worker(first->data_dir, first->calendar) {
    credentials.configure(*first);
    issuers.configure(*first);
    warmer.configure(*first);
  }

  Readings readings();
  net::Task<RefreshResult> send_refresh(const HeldPrompt& held, net::Exchange& exchange) const;

  store::Ledger& ledger;
  SnapshotStore snapshots;
  std::atomic<bool> last_reload_failed = false;

  RevocationWatcher revocations;
  Admitter admitter;
  BudgetMigration migration;
  AccessUpdater access{ledger, snapshots, admitter, revocations};
  DisabledStore disabled;
  ModelHealth health{disabled};
  upstream::CredentialStore credentials;
  LiveRequests live{admitter};
  ConversationStore conversations;
  MarkStore marks{ledger};
  oidc::Issuers issuers;
  Authenticator authenticator{issuers};
  Reporters reporters;
  LessonStore lessons;
  ReasoningStore reasoning;
  CacheWarmer warmer;
  std::unique_ptr<ClusterLink> cluster =
      ClusterLink::join_if_configured(snapshots, admitter, {health, conversations, disabled, marks});
  RequestScope::Dependencies accounting{ledger, admitter, migration, live, reporters, revocations};
  AttemptFactory attempts;
  HedgeAllowances hedge_allowances;
  Inference::Dependencies inferring{conversations, attempts,  health, hedge_allowances,
                                    lessons,       reasoning, marks,  warmer};
  Refresh::Dependencies refreshing{snapshots, authenticator, accounting, inferring};

  HealthHandler health_checks{ledger, cluster.get()};
  PreflightHandler preflights;
  InferenceHandler inference{accounting, inferring};
  McpHandler mcp{snapshots, accounting};
  MetricsHandler metrics{reporters.metrics, [this] { return readings(); }};
  DaemonState daemon{ledger, admitter, health, live, access, cluster.get()};
  LedgerWorker ledger_worker;
  AdminHandler admin{snapshots, daemon, ledger_worker};
  SignOnHandler sign_on{issuers, daemon, ledger_worker};
  ModelsHandler models;
  RunsHandler runs{reporters.runs};
  ControlHandler control{health_checks, access, admitter, lessons, disabled, cluster.get()};

  // The route table. The first handler that serves a request gets it.
  Router router{reporters.metrics,
                authenticator,
                {&health_checks, &preflights, &inference, &metrics, &admin, &sign_on, &mcp, &models, &runs}};
};

net::Task<RefreshResult> Gateway::Parts::send_refresh(const HeldPrompt& held, net::Exchange& exchange) const {
  Refresh refresh(refreshing, held, exchange);
  co_return co_await refresh.run();
}

Readings Gateway::Parts::readings() {
  const std::shared_ptr<const Snapshot> snapshot = snapshots.current();
  Readings all;
  add_readings(all, reporters);
  add_readings(all, ledger);
  add_readings(all, reasoning);
  add_readings(all, warmer.holdings());
  add_reload_readings(all, snapshot->generation(), last_reload_failed);
  add_readings(all, admitter);
  add_readings(all, health, config::deployments_of(snapshot->config().catalogue.models()));
  add_readings(all, mcp.hub());
  add_readings(all, cluster.get());
  return all;
}

Gateway::Gateway(const std::shared_ptr<const config::Config>& config, net::LoopGroup& loops,
                 store::Ledger& ledger)
    : parts_(std::make_unique<Parts>(config, loops, ledger)) {
  // These are read at their first use, which must not be on a loop.
  config::builtin_error_rules();
  config::builtin_finish_rules();
  config::builtin_usage_paths();
  config::repair_rules();
}

Gateway::~Gateway() = default;

net::Task<> Gateway::handle(net::Exchange& exchange) {
  return parts_->router.handle(parts_->snapshots.current(), exchange);
}

net::Task<> Gateway::handle_control(net::Exchange& exchange) {
  return parts_->control.handle(exchange);
}

void Gateway::reload(const std::shared_ptr<const config::Config>& config) {
  const Snapshot next(config, parts_->snapshots.current()->generation() + 1);
  parts_->migration.move_to(config, next.generation());
  parts_->credentials.configure(*config);
  parts_->issuers.configure(*config);
  parts_->warmer.configure(*config);
  parts_->health.lift_demotions();
  parts_->reporters.expect_names_of(*config);
  parts_->last_reload_failed = false;
  parts_->mcp.reload(*config);
  parts_->snapshots.update([&](const Snapshot& current) { return next.with_issued_keys(current.access()); });
}

void Gateway::note_failed_reload() {
  parts_->last_reload_failed = true;
}

bool Gateway::requires_key() const {
  return parts_->snapshots.current()->requires_key();
}

bool Gateway::has_issued_keys() const {
  return parts_->snapshots.current()->access()->any_key_issued;
}

void Gateway::begin_drain() {
  parts_->health_checks.begin_drain();
  parts_->warmer.stop();
  parts_->mcp.begin_drain();
}

}  // namespace sluice::gateway
