#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "../commands.hpp"
#include "sluice/routing/offer.hpp"

namespace sluice::cli {

using routing::OfferedModel;

// What a client has to be told, whatever its own settings are called.
struct Connection : routing::Offer {
  std::string origin;     // with no /v1 and no trailing slash
  bool is_local = false;  // the origin works only on this machine
  bool needs_key = false;

  std::span<const OfferedModel> first_models(std::size_t most) const {
    return std::span(models).first(std::min(models.size(), most));
  }
  std::string api_url() const { return origin + "/v1"; }
  std::string mcp_url() const { return origin + "/mcp"; }
};

Connection connection_at(const config::BaseUrl& url, routing::Offer offer, bool needs_key);
// Throws UsageError if --model or --url cannot be used.
Connection connection_to(const config::Config& config, const ConnectOptions& options);

}  // namespace sluice::cli
