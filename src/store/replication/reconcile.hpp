#pragma once

#include <string>
#include <vector>

#include "../sql/sql.hpp"

namespace sluice::store {

// Gives each database the keys, revocations and grants that only the other has. Nothing is ever taken away,
// so neither a node nor a server that was restored from a backup can bring a revoked key back.
//
// A node's key whose name is taken in the cluster gets a longer name. Returns a warning for each of those.
std::vector<std::string> reconcile_access(Database& local, Database& shared);

}  // namespace sluice::store
