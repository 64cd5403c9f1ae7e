#pragma once

#include <span>
#include <vector>

#include "sluice/admin/events.hpp"

namespace sluice::admin {

// Adds an event for each turn that made the context much larger, with what those tokens cost on that turn and
// on the later ones that still carried them. `turns` are the positions of one history's answered requests.
void add_large_inputs(std::span<const RequestRecord> requests, std::span<const std::size_t> turns,
                      std::vector<Event>& events);

}  // namespace sluice::admin
