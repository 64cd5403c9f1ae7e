#pragma once

#include "../connect/connection.hpp"
#include "sluice/gateway/run_figures.hpp"
#include "sluice/net/fetch.hpp"

namespace sluice::cli {

// What `sluice run` asks of a gateway, over HTTP and with the user's key, so that it works the same for one
// on another machine. Each call throws an error that names the cause and the fix.
class GatewayApi {
 public:
  GatewayApi(config::BaseUrl url, config::TlsFiles tls_files, const config::Environment& environment);

  const std::string& host() const { return request_.url.address.host; }
  // From SLUICE_API_KEY; may be empty.
  const std::string& key() const { return key_; }

  // Whether a Sluice gateway answers there. It sends no key, and does not throw.
  bool is_serving() const;
  Connection connection(const std::string& model) const;
  // Waits briefly for requests that the agent left open, since they are charged when they end.
  gateway::RunFigures final_totals(const std::string& run) const;

 private:
  std::string get(std::string_view path, std::string query = {}) const;

  net::FetchRequest request_;  // all but the route, the key and the deadline
  std::string key_;
};

}  // namespace sluice::cli
