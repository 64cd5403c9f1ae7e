#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sluice/store/access.hpp"
#include "sqlite.hpp"

namespace sluice::store {

// Returns the secret.
std::string insert_key(Database& database, const KeyTerms& terms, WallTime now);
void mark_revoked(Database& database, std::string_view name, WallTime now);
std::vector<IssuedKey> read_keys(Database& database);

void insert_grant(Database& database, const Grant& grant);
std::vector<TimedGrant> read_grants(Database& database, Day since, Day until);

Access read_access(Database& database, Day today);

}  // namespace sluice::store
