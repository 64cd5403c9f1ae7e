#include "gateway/observe/readings.hpp"

#include <map>

namespace sluice::gateway {
namespace {

using telemetry::Reading;

Reading single(const char* name, const char* help, auto value) {
  return {name, help, {{.value = static_cast<double>(value)}}};
}

}  // namespace

void add_readings(Readings& readings, const Reporters& reporters) {
  readings.insert(readings.end(),
                  {single("sluice_open_requests", "Requests in progress, waiting ones included.",
                          reporters.open_requests.load()),
                   single("sluice_dropped_traces_total", "Traces that never reached the collector.",
                          reporters.spans.dropped()),
                   single("sluice_dropped_alerts_total", "Alerts that never reached the webhook.",
                          reporters.alerts.dropped())});
}

void add_readings(Readings& readings, const store::Ledger& ledger) {
  readings.insert(
      readings.end(),
      {single("sluice_ledger_failing", "1 while records cannot be stored.", ledger.error().has_value()),
       single("sluice_ledger_lost_records_total", "Records that were never stored.", ledger.lost_records())});
}

void add_readings(Readings& readings, const ReasoningStore& reasoning) {
  using enum ReasoningLosses::Kind;
  const ReasoningLosses& losses = reasoning.losses();
  readings.insert(
      readings.end(),
      {single("sluice_reasoning_memory_bytes", "Reasoning state in memory.", reasoning.memory_bytes()),
       single("sluice_reasoning_disk_bytes", "Reasoning state on disk.", reasoning.disk_bytes()),
       single("sluice_reasoning_evictions_total", "Conversations deleted because reasoning.disk was full.",
              losses.count(eviction)),
       single("sluice_reasoning_disk_failures_total", "Reads and writes of reasoning state that failed.",
              losses.count(disk_failure)),
       single("sluice_reasoning_lost_total", "Requests that lacked reasoning state that their last turn had.",
              losses.count(lost_turn))});
}

void add_readings(Readings& readings, CacheWarmer::Holdings held) {
  readings.insert(readings.end(),
                  {single("sluice_warm_prompts", "Prompts that keep_warm holds.", held.prompts),
                   single("sluice_warm_bytes", "What they take of max_warm_size.", held.bytes)});
}

void add_readings(Readings& readings, Admitter& admitter) {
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
                                 static_cast<double>(amount)});
    };
    add(in_tokens ? limit_tokens : limit_usd, balance.ceiling);
    add(in_tokens ? spent_tokens : spent_usd, balance.spent);
    add(in_tokens ? reserved_tokens : reserved_usd, balance.share_of(reserved[budget.first]));
  }
  readings.insert(readings.end(),
                  {single("sluice_queue_depth", "Requests that are waiting for a limit.", waiting), limit_usd,
                   spent_usd, reserved_usd, limit_tokens, spent_tokens, reserved_tokens});
}

void add_readings(Readings& readings, ModelHealth& health, const config::Chain& models) {
  Reading open{"sluice_breaker_open", "1 from when a model's breaker opens until the model answers."};
  Reading demoted{"sluice_model_demoted",
                  "1 while a model goes last, since its key or its name was refused."};
  Reading disabled{"sluice_model_disabled", "1 while `sluice disable` keeps a model out of service."};
  const ModelHealth::View view = health.view(models);
  for (std::size_t i = 0; i < models.size(); ++i) {
    const config::Model& model = *models[i];
    const auto add = [&](Reading& reading, bool is_so) {
      reading.samples.push_back(
          {{{"model", model.name}, {"provider", model.provider->name}}, is_so ? 1.0 : 0.0});
      if (!model.deployment.id.empty()) reading.samples.back().labels.emplace_back("deployment", model.id());
    };
    add(open, health.down_for(model).has_value());
    add(demoted, view.standings[i].demoted);
    add(disabled, view.standings[i].state == routing::Standing::State::disabled);
  }
  readings.insert(readings.end(), {open, demoted, disabled});
}

void add_readings(Readings& readings, const mcp::Hub& hub) {
  Reading failing{"sluice_mcp_servers_failing", "MCP servers whose last start failed.", {{}}};
  Reading starts{"sluice_mcp_server_starts_total", "Starts of an MCP server, failed ones too."};
  for (const mcp::ServerStatus& status : hub.statuses()) {
    if (status.is_failing) ++failing.samples.front().value;
    starts.samples.push_back({{{"server", status.name}}, static_cast<double>(status.starts)});
  }
  readings.insert(readings.end(), {failing, starts});
}

void add_readings(Readings& readings, const ClusterLink* link) {
  const cluster::Status status = link == nullptr ? cluster::Status{} : link->status();
  readings.push_back(single("sluice_cluster_degraded", "1 while Redis is away, and this node is on its own.",
                            status.error.has_value()));
  if (link == nullptr) return;
  readings.insert(
      readings.end(),
      {single("sluice_cluster_nodes", "Nodes that share the limits, as last known.", status.nodes),
       single("sluice_cluster_outages_total", "Times that this node lost Redis.", status.outages),
       single("sluice_cluster_round_trips_total", "Round trips to Redis that a request waited for.",
              status.proposals),
       single("sluice_cluster_refusals_total", "Round trips that found a limit taken by other nodes.",
              status.refused_proposals)});
}

void add_reload_readings(Readings& readings, std::uint64_t reloads, bool last_failed) {
  readings.insert(readings.end(),
                  {single("sluice_reloads_total", "Reloads that took effect.", reloads),
                   single("sluice_last_reload_failed", "1 if the last reload was refused.", last_failed)});
}

}  // namespace sluice::gateway
