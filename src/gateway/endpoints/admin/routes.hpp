#pragma once

#include "../services.hpp"
#include "clerk.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::gateway {

// A request for the clerk. It owns all that it holds, since its client may leave at any time.
struct Inquiry {
  Services& services;
  std::shared_ptr<const Snapshot> snapshot;
  const config::Key* key = nullptr;  // in the snapshot
  std::string user;
  std::string query;
  std::string body;
};

struct Assignment {
  std::function<std::string(const Inquiry&, const admin::Sources&)> write;  // on the clerk's thread
  std::string_view content_type = "application/json";
};

struct AdminRoute {
  std::string_view method;
  std::string_view path;
  // On the loop. It takes what needs a lock of the requests' for long, which a thread that yields to them
  // must not hold. It may throw admin::BadInput.
  Assignment (*prepare)(const Inquiry&);
};

std::span<const AdminRoute> admin_routes();

}  // namespace sluice::gateway
