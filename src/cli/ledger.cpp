#include "ledger.hpp"

#include <iostream>

#include "commands.hpp"
#include "sluice/config/cluster.hpp"
#include "sluice/store/replicator.hpp"

namespace sluice::cli {

std::string postgres_url(const config::Config& config) {
  return config.cluster ? config.cluster->postgres : "";
}

void check_postgres(const config::Config& config) {
  try {
    if (const std::string url = postgres_url(config); !url.empty()) store::check_postgres_url(url);
  } catch (const store::StoreError& error) {
    throw UsageError(error.what());
  }
}

store::LedgerClient open_ledger(const config::Config& config, store::LedgerClient::Intent intent) {
  return {config.data_dir, config.calendar, intent, postgres_url(config)};
}

std::vector<store::IssuedKey> known_keys(const config::Config& config) {
  try {
    return open_ledger(config, store::LedgerClient::Intent::read).keys();
  } catch (const store::PostgresUnavailable& error) {
    std::cerr << "warning: going by the keys that this node last knew. " << error.what() << '\n';
    return store::LedgerClient(config.data_dir, config.calendar, store::LedgerClient::Intent::read).keys();
  }
}

}  // namespace sluice::cli
