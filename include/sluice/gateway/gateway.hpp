#pragma once

#include <memory>

#include "sluice/config/config.hpp"
#include "sluice/net/exchange.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/store/ledger.hpp"

namespace sluice::gateway {

// Everything behind Sluice's HTTP routes. Construct it before the loops run; it reads the keys and the
// spend that the ledger holds.
class Gateway {
 public:
  Gateway(const std::shared_ptr<const config::Config>& config, net::LoopGroup& loops, store::Ledger& ledger);
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;
  ~Gateway();

  net::Task<> handle(net::Exchange& exchange);

  // For the socket in data_dir. Any request but /readyz makes the daemon store what it has recorded and
  // read its keys and grants again; the answer gives each budget's open reservations.
  net::Task<> handle_control(net::Exchange& exchange);

  // Requests from now on get this config. It blocks, so call it off the loops, from one thread. If it
  // throws, nothing has changed.
  void reload(const std::shared_ptr<const config::Config>& config);
  // For the metrics, since a reload can fail before it gets here.
  void note_failed_reload();

  bool requires_key() const;
  bool has_issued_keys() const;
  // Makes /readyz fail, and ends the streams that only wait for news.
  void begin_drain();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sluice::gateway
