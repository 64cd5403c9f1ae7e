#pragma once

#include "../request_build.hpp"
#include "conversation.hpp"

namespace sluice::dialect {

// Gives `outgoing` a body in its dialect and a converter back to the client's. Returns what cannot be
// translated without changing the request's meaning, if anything.
std::optional<std::string_view> translate(RequestBuild& build, Outgoing& outgoing);

std::unique_ptr<Converter> make_translator(const RequestBuild& build, Dialect provider,
                                           RenamedTools renamed_tools);

}  // namespace sluice::dialect
