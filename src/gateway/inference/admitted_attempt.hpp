#pragma once

#include "admitter.hpp"
#include "attempt.hpp"
#include "health_board.hpp"

namespace sluice::gateway {

// An attempt with its grant and its request, until it has answered or failed.
struct AdmittedAttempt {
  std::size_t position = 0;  // in the chain
  Lease& lease;
  HealthBoard::Pass pass;
  std::unique_ptr<Attempt> attempt;
  dialect::Outgoing outgoing;
  bool translated = false;
  bool needs_new_connection = false;
  std::string dropped;

  net::Task<> start() { return attempt->start(std::move(outgoing), needs_new_connection); }
};

}  // namespace sluice::gateway
