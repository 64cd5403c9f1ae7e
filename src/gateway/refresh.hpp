#pragma once

#include "services.hpp"

namespace sluice::gateway {

// Puts these issued keys and grants in force.
void apply_access(Services& services, const store::Access& access);

// Has the ledger store all that was recorded, and puts its keys and grants in force. False if it could not
// within a few seconds.
net::Task<bool> refresh(Services& services, net::Waiter& waiter);

}  // namespace sluice::gateway
