#pragma once

#include <functional>

#include "sluice/wire/splice.hpp"

namespace sluice::dialect {

// Indexes a body that has been built, and applies the edits. It copies the body, so it is for rare changes.
void edit_finished_body(wire::Rope& body, const std::function<void(wire::Json root, wire::Splice&)>& edit);

}  // namespace sluice::dialect
