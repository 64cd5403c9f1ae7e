#pragma once

#include "sluice/core/failure.hpp"
#include "sluice/limits/admission.hpp"

// What a client is told when its request or its tool call is not admitted.
namespace sluice::gateway {

enum class Waiting : std::uint8_t { request, tool_call };

Failure waited_too_long(Waiting waiting, const limits::BlockingLimit& blocking_limit, Duration waited);
Failure queue_full();
Failure redis_away();
Failure ledger_unwritable();

}  // namespace sluice::gateway
