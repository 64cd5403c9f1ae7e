#pragma once

#include "sluice/routing/identity.hpp"

namespace sluice::routing {

// Read from the tool calls and results since a person last spoke, so it needs no memory of earlier turns.
config::Stage stage_of(const dialect::Request& request, const Identity& identity,
                       const config::Recognition& recognition);

// `exploring` for a row that has none.
config::Stage stage_of(const RequestRecord& request);

}  // namespace sluice::routing
