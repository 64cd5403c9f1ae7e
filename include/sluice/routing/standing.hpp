#pragma once

#include <cstdint>

#include "sluice/core/time.hpp"

namespace sluice::routing {

// What all callers have learnt about a model.
struct Standing {
  enum class State : std::uint8_t { ready, resting, breaker_open, being_probed, disabled };

  State state = State::ready;
  TimePoint ready_at;         // when resting, open or disabled
  bool demoted = false;       // its key or name was refused lately, so it goes last
  bool awaits_probe = false;  // it is ready only in that its next call will probe it
};

}  // namespace sluice::routing
