#pragma once

#include "../connect/clients.hpp"

namespace sluice::cli {

// Removes each variable that usually holds a provider's key, and any other that holds a provider's or a
// caller's key from `config`, which may be null. SLUICE_API_KEY stays. Returns their names.
std::vector<std::string> remove_provider_keys(config::Environment& environment, const config::Config* config);

// Whether the agent would use a subscription's login if it were started without Sluice.
bool has_subscription(const Client& client, const config::Environment& environment);

// Most agents use a proxy even for loopback, unless NO_PROXY names the host.
void exempt_from_proxy(const std::string& host, config::Environment& environment);

}  // namespace sluice::cli
