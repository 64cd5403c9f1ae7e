#pragma once

#include <string>

namespace sluice::config {

// What several nodes share. Each URL may hold a password, and is empty if that server is not used.
struct ClusterSettings {
  std::string redis;
  std::string postgres;

  bool operator==(const ClusterSettings&) const = default;
};

}  // namespace sluice::config
