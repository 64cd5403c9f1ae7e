#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sluice/config/load.hpp"
#include "sluice/net/tls.hpp"

namespace sluice::cli {

// Invalid arguments or an invalid config. This and admin::BadInput exit with 2, any other exception with 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Common {
  std::string config_file;
  config::Environment environment;
};

// The flags of `serve`, which win over the config. Each is empty if it was not given.
struct ServeOptions {
  std::string listen;
  std::string daily_usd;
  bool is_for_runs = false;  // `sluice run` started it, and it stops after the last run
};

enum class Secrets : std::uint8_t { needed, not_needed };

// From --config or the usual places. Empty if there is none, and the built-in catalogue is used.
std::filesystem::path config_file_of(const Common& common);
config::Config read_config(const Common& common, Secrets secrets, const ServeOptions& flags = {});
config::Config read_config_from(const std::filesystem::path& file, const Common& common, Secrets secrets,
                                const ServeOptions& flags);
// For a command: reads the config, and warns if the daemon on its data_dir is using another. It takes on that
// daemon's --daily-usd.
config::Config load_config(const Common& common, Secrets secrets);
config::HostPort listen_address(const std::string& text);
// Throws if the daemon would be open to a network with no key.
void check_exposure(const config::Config& config, bool has_keys);
// Null for plain HTTP. Throws if the certificate or its key cannot be used.
std::shared_ptr<const net::TlsContext> listener_tls(const config::Config& config);
// On standard error, if a proxy variable would send a local client's requests to the proxy.
void warn_of_proxied_clients(const config::Config& config);

void init(const Common& common);
void serve(const Common& common, const ServeOptions& flags);
void health(const Common& common);
void reload(const Common& common);
void run_mock(const Common& common, const std::string& listen, const std::string& script_file);

struct CheckOptions {
  bool with_probe = false;
  bool with_conformance = false;
  std::vector<std::string> models;
  std::string max_usd = "0.50";
  std::string format = "table";
};
void check(const Common& common, const CheckOptions& options);

struct ConnectOptions {
  std::string client;
  std::string model;
  std::string url;
};
std::vector<std::string> client_names();
void connect(const Common& common, const ConnectOptions& options);

struct ExplainOptions {
  std::string request_file;
  std::string path;
  std::vector<std::string> headers;
  std::string format = "text";
};
void explain(const Common& common, const ExplainOptions& options);

struct ReportOptions {
  std::string since;
  std::string until;
  std::string month;
  std::vector<std::string> by;
  std::string baseline;
  std::map<std::string, std::string> only;  // by a report's key
  std::string format = "table";
};
void report(const Common& common, const ReportOptions& options);

void audit(const Common& common, const std::string& since, const std::string& format);

void list_budgets(const Common& common, const std::string& format);
void grant_budget(const Common& common, const std::string& scope, const std::string& amount);

}  // namespace sluice::cli
