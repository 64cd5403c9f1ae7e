#pragma once

#include <string>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {

// Empty unless the config has cluster.postgres.
std::string postgres_url(const config::Config& config);
// Throws UsageError if libpq is missing, or cannot use that URL.
void check_postgres(const config::Config& config);
// The ledger in PostgreSQL if the config has one, and otherwise the one in data_dir.
store::LedgerClient open_ledger(const config::Config& config, store::LedgerClient::Intent intent);
// That ledger's keys. If PostgreSQL is unreachable, it prints a warning and returns this node's copy.
std::vector<store::IssuedKey> known_keys(const config::Config& config);

}  // namespace sluice::cli
