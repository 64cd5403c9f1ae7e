#pragma once

#include "sluice/admin/readings.hpp"

// Each gives a body for /admin/keys, or throws BadInput. Each refuses a change after which the gateway
// would have keys but no admin key.
namespace sluice::admin {

std::string keys_json(const Sources& sources);
std::string create_key(const Sources& sources, std::string_view body);
std::string revoke_key(const Sources& sources, std::string_view body);

// If remote clients can call without a key, they must not be able to create the first key.
inline bool may_change_keys(const config::Config& config, const config::Key* caller_key) {
  return caller_key != nullptr || !config.allow_anonymous;
}

}  // namespace sluice::admin
