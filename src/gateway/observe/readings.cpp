#include "scrape.hpp"

#include <algorithm>
#include <future>

namespace sluice::gateway {
namespace {

using telemetry::Reading;

constexpr int most_scrapes_at_once = 4;

template <class Number>
Reading single(const char* name, const char* help, Number value) {
  return {name, help, {{.value = static_cast<double>(value)}}};
}

void read_admission(Admitter& admitter, std::vector<Reading>& readings) {
  std::size_t waiting = 0;
  std::vector<std::pair<std::string, limits::Balance>> budgets;
  std::map<std::string, limits::Charge> reserved;
  admitter.with([&](limits::Admission& admission, limits::Moment now) {
    waiting = admission.waiting();
    budgets = admission.all_balances(now.day);
    reserved = admission.reservations();
  });
  Reading limit_usd{"sluice_budget_limit_usd", "A budget, with its grants."};
  Reading spent_usd{"sluice_budget_spent_usd", "What is spent of a budget in its current period."};
  Reading limit_tokens{"sluice_budget_limit_tokens", "A daily budget of tokens."};
  Reading spent_tokens{"sluice_budget_spent_tokens", "What is spent of a budget of tokens today."};
  Reading reserved_usd{"sluice_budget_reserved_usd", "What requests in progress may yet spend of a budget."};
  Reading reserved_tokens{"sluice_budget_reserved_tokens", "The same, for a budget of tokens."};
  for (const auto& budget : budgets) {
    const limits::Balance& balance = budget.second;
    const bool in_tokens = balance.kind == limits::BudgetKind::daily_tokens;
    const auto add = [&](Reading& reading, std::int64_t amount) {
      reading.samples.push_back({{{"scope", budget.first}, {"budget", std::string(name_of(balance.kind))}},
                                 static_cast<double>(amount) / (in_tokens ? 1.0 : Money::nanos_per_dollar)});
    };
    add(in_tokens ? limit_tokens : limit_usd, balance.ceiling);
    add(in_tokens ? spent_tokens : spent_usd, balance.spent);
    add(in_tokens ? reserved_tokens : reserved_usd, balance.share_of(reserved[budget.first]));
  }
  readings.insert(readings.end(),
                  {single("sluice_queue_depth", "Requests that are waiting for a limit.", waiting), limit_usd,
                   spent_usd, reserved_usd, limit_tokens, spent_tokens, reserved_tokens});
}

void read_health(HealthBoard& health, const config::Chain& models, std::vector<Reading>& readings) {
  Reading open{"sluice_breaker_open", "1 from when a model's breaker opens until the model answers."};
  Reading demoted{"sluice_model_demoted",
                  "1 while a model goes last, since its key or its name was refused."};
  const HealthBoard::View view = health.view(models);
  for (std::size_t i = 0; i < models.size(); ++i) {
    const config::Model& model = *models[i];
    const auto add = [&](Reading& reading, bool is_so) {
      reading.samples.push_back(
          {{{"model", model.name}, {"provider", model.provider->name}}, is_so ? 1.0 : 0.0});
    };
    add(open, health.down_for(model).has_value());
    add(demoted, view.standings[i].demoted);
  }
  readings.insert(readings.end(), {open, demoted});
}

std::string scrape(Services& services, const Snapshot& snapshot) {
  Reporters& reporters = services.reporters;
  std::vector<Reading> readings{
      single("sluice_open_requests", "Requests in progress, waiting ones included.",
             reporters.open_requests.load()),
      single("sluice_ledger_failing", "1 while records cannot be stored.",
             services.ledger.error().has_value()),
      single("sluice_ledger_lost_records_total", "Records that were never stored.",
             services.ledger.lost_records()),
      single("sluice_cluster_degraded", "1 while Redis is away, and this node is on its own.",
             services.cluster && services.cluster->is_standalone()),
      single("sluice_reloads_total", "Reloads that took effect.", snapshot.generation()),
      single("sluice_last_reload_failed", "1 if the last reload was refused.",
             reporters.last_reload_failed.load()),
      single("sluice_dropped_traces_total", "Traces that never reached the collector.",
             reporters.spans.dropped()),
      single("sluice_dropped_alerts_total", "Alerts that never reached the webhook.",
             reporters.webhook.dropped())};
  read_admission(services.admitter, readings);
  read_health(services.health, snapshot.config().catalogue.models(), readings);
  std::ranges::move(reporters.read_tool_servers(), std::back_inserter(readings));
  if (services.cluster) std::ranges::move(services.cluster->readings(), std::back_inserter(readings));
  return reporters.metrics.expose(readings);
}

// One of the scrapes that may run at once.
class Turn {
 public:
  explicit Turn(std::atomic<int>& open) : open_(open), is_mine_(++open <= most_scrapes_at_once) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { --open_; }

  bool is_mine() const { return is_mine_; }

 private:
  std::atomic<int>& open_;
  bool is_mine_;
};

}  // namespace

net::Task<> answer_scrape(Services& services, const Snapshot& snapshot, net::Waiter& waiter, Reply& reply) {
  const Turn turn(services.reporters.open_scrapes);
  if (!turn.is_mine()) {
    reply.refuse({.code = ErrorCode::overloaded,
                  .message = "Too many scrapes are in progress. Try again.",
                  .retry_after = 1s});
    co_return;
  }
  std::packaged_task<std::string()> work([&] { return scrape(services, snapshot); });
  std::future<std::string> text = work.get_future();
  const std::jthread worker([&work, wake = waiter.remote_signal()] {
    work();
    wake();
  });
  while (text.wait_for(0s) != std::future_status::ready) {
    const net::Wake wake = co_await waiter.wait(never);
    if (wake == net::Wake::cancelled) co_return;
  }
  reply.headers().add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  reply.send_json(200, text.get());
}

}  // namespace sluice::gateway
