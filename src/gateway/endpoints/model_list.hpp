#pragma once

#include <string>

#include "sluice/config/config.hpp"
#include "sluice/core/failure.hpp"

namespace sluice::gateway {

// The bodies of GET /v1/models and /v1/models/{id}, with the fields of both OpenAI's and Anthropic's.
// A client of Gemini's gets that API's own shape.
std::string list_models(const config::Config& config, const config::Key* key, Dialect client);
Result<std::string> describe_model(const config::Config& config, const config::Key* key,
                                   std::string_view encoded_id, Dialect client);

// The body of GET /v1/model/info, in the shape of LiteLLM's.
std::string list_model_info(const config::Config& config, const config::Key* key);

}  // namespace sluice::gateway
