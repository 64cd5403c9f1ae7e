#include "connection.hpp"

#include <iostream>

#include "../launch.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {
namespace {

bool has_keys(const config::Config& config) {
  if (config.requires_key()) return true;
  try {
    return !store::LedgerClient(config.data_dir, config.calendar, store::LedgerClient::Intent::read)
                .keys()
                .empty();
  } catch (const store::StoreError& error) {
    // A key does no harm where none is needed.
    std::cerr << "warning: these settings assume that Sluice has keys: " << error.what() << '\n';
    return true;
  }
}

}  // namespace

Connection connection_at(const config::BaseUrl& url, routing::Offer offer, bool needs_key) {
  return {std::move(offer), (url.tls ? "https://" : "http://") + url.host_header() + url.path,
          config::is_loopback(url.address.host), needs_key};
}

Connection connection_to(const config::Config& config, const ConnectOptions& options) {
  const config::BaseUrl url = public_url(options.url.empty() ? local_origin(config) : options.url);
  auto offer = routing::offer_to(config, nullptr, options.model);
  if (!offer) throw UsageError(offer.error().message);
  const bool is_open = config::is_loopback(url.address.host) || config.allow_anonymous;
  return connection_at(url, std::move(*offer), has_keys(config) || !is_open);
}

}  // namespace sluice::cli
