#pragma once

#include <string>

#include "sluice/core/dialect.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/core/provider_error.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::dialect {

// What a provider's error response means. One classifier serves all dialects, since relays pass on
// errors in the form of whichever provider stands behind them.
ProviderError read_error_response(int status, const Headers& headers, std::string_view body, WallTime now);
// The same for an error inside a 200. `envelope` is the error object or holds it under "error".
ProviderError read_inline_error(wire::Json envelope);

std::string error_body(Dialect client, const Failure& failure);
// For a stream that has had its 200 but no event of an answer.
std::string error_event(Dialect client, const Failure& failure);

// Some clients accept only certain events before an answer's first.
enum class StreamStage : std::uint8_t { before_answer, in_answer };
std::string_view keepalive_event(Dialect client, StreamStage stage);

}  // namespace sluice::dialect
