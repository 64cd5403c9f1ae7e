#pragma once

#include "sluice/admin/readings.hpp"

// Each gives a body for /admin/keys, or throws BadInput. None leaves a gateway with keys, but with none
// that opens the dashboard.
namespace sluice::admin {

std::string keys_json(const Sources& sources);
std::string create_key(const Sources& sources, std::string_view body);
std::string revoke_key(const Sources& sources, std::string_view body);

// Where strangers can call without a key, they must not be able to make the first.
inline bool may_change_keys(const config::Config& config, const config::Key* visitor) {
  return visitor != nullptr || !config.allow_anonymous;
}

}  // namespace sluice::admin
