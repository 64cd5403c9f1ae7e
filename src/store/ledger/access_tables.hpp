#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../sql/sql.hpp"
#include "sluice/store/access.hpp"

namespace sluice::store {

// Returns the secret.
std::string insert_key(Database& database, const KeyTerms& terms, WallTime now);
void mark_revoked(Database& database, std::string_view name, WallTime now);
// Returns false if the key is live and another live key has its name.
bool store_key(Database& database, const IssuedKey& key);
void mark_revoked(Database& database, const KeyDigest& digest, WallTime now);
std::vector<IssuedKey> read_keys(Database& database);

void store_grant(Database& database, const TimedGrant& grant);
std::vector<TimedGrant> read_grants(Database& database, Day since, Day until);

Access read_access(Database& database, Day today);

}  // namespace sluice::store
