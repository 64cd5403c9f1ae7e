#include "cluster_link.hpp"

#include <fmt/format.h>

#include "notes.hpp"
#include "services.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/gateway/cluster_budgets.hpp"
#include "sluice/store/node_id.hpp"

namespace sluice::gateway {
namespace {

using limits::Admission;
using limits::Moment;

constexpr Duration longest_catching_up = 3s;

limits::ClusterAdmission::Options terms_of(const config::Config& config) {
  return {.node = cluster::node_number(store::node_id(config.data_dir)),
          .adds_grants = config.cluster->postgres.empty(),
          .refuses_when_standalone =
              config.cluster->redis->on_failure == config::RedisSettings::OnFailure::refuse};
}

cluster::MemberCallbacks callbacks_for(Services& services) {
  return {.with_admission =
              [&services](const auto& work) {
                services.admitter.with(
                    [&](Admission& admission, Moment now) { work(*admission.cluster_admission(), now); });
              },
          .on_message = [&services](const cluster::PeerMessage& note,
                                    TimePoint written) { hear(services, note, written); }};
}

}  // namespace

ClusterLink::ClusterLink(Services& services, const config::Config& config)
    : services_(services),
      terms_(terms_of(config)),
      member_(*config.cluster->redis, terms_, callbacks_for(services)) {
  services_.admitter.share(terms_);
  services_.admitter.on_news([this] { member_.request_flush(); });
  services_.health.share([this](cluster::PeerMessage note) { tell(std::move(note)); });
  member_.start();
}

ClusterLink::~ClusterLink() {
  services_.admitter.on_news({});
}

net::Task<> ClusterLink::catch_up(net::Waiter& waiter) {
  const auto is_done = std::make_shared<std::atomic<bool>>(false);
  member_.catch_up([is_done, wake = waiter.remote_signal()] {
    *is_done = true;
    wake();
  });
  const TimePoint deadline = Clock::now() + longest_catching_up;
  while (!*is_done) {
    const net::Wake wake = co_await waiter.wait(deadline);
    if (wake != net::Wake::signalled) break;
  }
}

std::optional<std::string> ClusterLink::refusal() const {
  const auto trouble = terms_.refuses_when_standalone ? member_.status().error : std::nullopt;
  return trouble ? std::optional("Redis is away: " + *trouble) : std::nullopt;
}

std::vector<telemetry::Reading> ClusterLink::readings() const {
  const cluster::Status status = member_.status();
  const auto single = [](const char* name, const char* help, std::int64_t value) {
    return telemetry::Reading{name, help, {{.value = static_cast<double>(value)}}};
  };
  return {single("sluice_cluster_nodes", "Nodes that share the limits, as last known.", status.nodes),
          single("sluice_cluster_outages_total", "Times that this node lost Redis.", status.outages),
          single("sluice_cluster_round_trips_total", "Round trips to Redis that a request waited for.",
                 status.proposals),
          single("sluice_cluster_refusals_total", "Round trips that found a limit taken by other nodes.",
                 status.refused_proposals)};
}

std::string ClusterLink::status_json() const {
  const cluster::Status status = member_.status();
  const Duration away_for = status.error ? Clock::now() - status.standalone_since : Duration();
  return fmt::format(R"({{"nodes":{},"trouble":{},"away_ms":{},"refuses":{}}})", status.nodes,
                     status.error ? quote(*status.error) : "null", to_milliseconds(away_for),
                     terms_.refuses_when_standalone);
}

std::string ClusterLink::budgets_json() const {
  ClusterBudgets budgets{.trouble = member_.status().error};
  services_.admitter.with(
      [&](Admission& admission, Moment now) { budgets.tabs = admission.active_totals(now.day); });
  return write_json(budgets);
}

}  // namespace sluice::gateway
