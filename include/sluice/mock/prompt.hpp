#pragma once

#include <optional>
#include <string>

#include "sluice/mock/prompt_cache.hpp"
#include "sluice/wire/json.hpp"

// Reads a prompt as a prompt cache sees it, from a Messages request or from a Chat request that a relay would
// turn into one.
namespace sluice::mock {

// Returns the message of the 400 that the request's cache marks would cause, if any.
std::optional<std::string> validate_cache_marks(wire::Json request);

// Prompts of different keys or models share no prefix. A request with no mark gives an empty prompt, and
// nothing is hashed.
Prompt read_prompt(wire::Json request, std::string_view api_key);

}  // namespace sluice::mock
