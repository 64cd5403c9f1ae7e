#pragma once

#include <string>

#include "sluice/config/wordings.hpp"
#include "sluice/core/dialect.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/core/provider_error.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::dialect {

// Claude Code gives up, and Cline ignores Retry-After, when it says a minute or more.
inline constexpr Duration longest_retry_after = std::chrono::seconds(55);

// Classifies a provider's error response. One classifier serves all dialects, because a relay passes on
// errors in the format of the provider behind it. `own` has the config's rules, if there are any.
ProviderError read_error_response(int status, const Headers& headers, std::string_view body, WallTime now,
                                  const config::Wordings* own);
// The same for an error inside a 200. `envelope` is the error object or holds it under "error".
ProviderError read_inline_error(wire::Json envelope, const config::Wordings* own);
// Nothing if no rule knows this finish reason.
std::optional<config::FinishMeaning> meaning_of_finish(std::string_view reason, const config::Wordings* own);

// Whether a string in the request has these words, whatever their letter case and punctuation.
bool is_quoted_from(wire::Json request, std::string_view words);

std::string error_body(Dialect client, const Failure& failure);
// Some clients accept only certain events before an answer's first.
enum class StreamStage : std::uint8_t { before_answer, in_answer };

// The error event for a stream that has sent its 200, but no event of an answer.
std::string error_event(Dialect client, const Failure& failure, StreamStage stage = StreamStage::in_answer);

std::string_view keepalive_event(Dialect client, StreamStage stage);

}  // namespace sluice::dialect
