#pragma once

#include "services.hpp"

namespace sluice::gateway {

// Puts these issued keys and grants in force, unless ones that were read later are. From the first call on,
// so is each change that a cluster makes to them.
void apply_access(Services& services, const store::Access& access);

// Has the ledger store all that was recorded, and puts its keys and grants in force. False if it could not
// within a few seconds.
net::Task<bool> refresh(Services& services, net::Waiter& waiter);

}  // namespace sluice::gateway
