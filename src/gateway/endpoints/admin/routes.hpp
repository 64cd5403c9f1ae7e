#pragma once

#include <functional>
#include <memory>
#include <span>

#include "gateway/access_updater.hpp"
#include "gateway/accounting/live_requests.hpp"
#include "gateway/cluster/cluster_link.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::gateway {

// The parts of the running daemon that the admin routes report on or change.
struct DaemonState {
  store::Ledger& ledger;
  Admitter& admitter;
  ModelHealth& health;
  const LiveRequests& live;
  AccessUpdater& access;
  const ClusterLink* cluster;  // null on a single node
};

// It owns all that it holds, since its job may run on after the client has left.
struct AdminRequest {
  const DaemonState& daemon;
  std::shared_ptr<const Snapshot> snapshot;
  Principal principal;
  Caller caller;
  bool is_for_own = false;  // under /me
  std::string id;           // from the end of the path
  std::string query;
  std::string body;
};

// Makes a change that a job has stored take effect.
void put_in_force(const DaemonState& daemon, store::LedgerClient& ledger, Day today);

struct AdminJob {
  std::function<std::string(const AdminRequest&, const admin::Sources&)> write;  // run by the LedgerWorker
  std::string_view content_type = "application/json";
};

struct AdminRoute {
  std::string_view method;
  std::string_view path;  // it may end in the placeholder ID
  // Runs on the loop, and may throw admin::BadInput. Anything that holds a lock of the requests' for long is
  // done here: the worker's thread has a low priority, and could keep requests waiting.
  AdminJob (*prepare)(const AdminRequest&);

  // Nothing if the path is not this route's. Otherwise what stands for the placeholder, if there is one.
  std::optional<std::string> match(std::string_view asked) const;
};

std::span<const AdminRoute> admin_routes();

}  // namespace sluice::gateway
