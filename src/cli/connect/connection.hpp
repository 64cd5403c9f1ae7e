#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../commands.hpp"

namespace sluice::cli {

struct OfferedModel {
  std::string name;
  std::optional<Tokens> context_window;
  std::optional<Tokens> max_output_tokens;
  std::string upstream_name;  // empty unless a client can ask for the model by this name too
  std::optional<Money> output_price;
};

// What a client has to be told, whatever its own settings are called.
struct Connection {
  std::string origin;                // with no /v1 and no trailing slash
  bool is_local = false;             // the origin works only on this machine
  std::vector<OfferedModel> models;  // never empty; the one to start with is first
  bool needs_key = false;
  bool has_tools = false;
  std::string planning_model;  // where that one sends such work, if to another model than the usual
  std::string light_model;

  std::string api_url() const { return origin + "/v1"; }
  std::string mcp_url() const { return origin + "/mcp"; }
  const OfferedModel& model() const { return models.front(); }
};

// Throws UsageError if --model or --url cannot be used.
Connection connection_to(const config::Config& config, const ConnectOptions& options);

}  // namespace sluice::cli
