#pragma once

#include <optional>
#include <string>

#include "sluice/mock/prompt_cache.hpp"
#include "sluice/wire/json.hpp"

// How a cache sees a Messages request, or a Chat request that a relay turns into one.
namespace sluice::mock {

// Why the request's cache marks earn a 400, if they do.
std::optional<std::string> objection_to_marks(wire::Json request);

// Prompts of different keys or models share no prefix. With no mark, it is empty and nothing is hashed.
Prompt read_prompt(wire::Json request, std::string_view api_key);

}  // namespace sluice::mock
