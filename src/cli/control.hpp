#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "sluice/config/config.hpp"
#include "sluice/limits/budget.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {

// Names the socket in data_dir, also where its real path is too long for a socket's address.
class ControlSocket {
 public:
  explicit ControlSocket(const std::filesystem::path& data_dir);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

  const std::string& path() const { return path_; }

 private:
  int folder_ = -1;
  std::string path_;
};

struct DaemonAnswer {
  int status = 0;  // 0 if no whole answer came in time
  std::string body;
};

// Returns nothing if no daemon is running on this data_dir.
std::optional<DaemonAnswer> ask_daemon(const std::filesystem::path& data_dir, std::string_view target);

// Empty unless the config has cluster.postgres.
std::string postgres_url(const config::Config& config);
// Throws UsageError if libpq is missing, or cannot use that URL.
void check_postgres(const config::Config& config);
// The cluster's if it shares a ledger, and else those of data_dir.
store::LedgerClient open_ledger(const config::Config& config, store::LedgerClient::Intent intent);
// The same books' keys; but with PostgreSQL away, a warning and those that this node last knew.
std::vector<store::IssuedKey> known_keys(const config::Config& config);

using Reservations = std::map<std::string, limits::Charge>;

// Has the daemon on this data_dir store what it has recorded, and take up new keys and grants. Returns
// nothing if none is running; throws if one is, but does not confirm.
std::optional<Reservations> refresh_daemon(const std::filesystem::path& data_dir);
// After a change to keys or grants. Throws if a daemon is running that has not taken it up.
void announce_change(const store::LedgerClient& ledger, const std::filesystem::path& data_dir);
// For commands that only read, and can do without the last fifth of a second.
std::optional<Reservations> try_to_refresh_daemon(const std::filesystem::path& data_dir);

}  // namespace sluice::cli
