#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/dialect/errors.hpp"
#include "sluice/wire/json_document.hpp"
#include "sluice/wire/retry_after.hpp"

namespace sluice::dialect {
namespace {

using wire::Json;

constexpr std::size_t longest_message = 2000;

// The parts of any provider's error envelope.
struct Envelope {
  std::string message;
  std::string type;
  std::string words;  // the message and every name given, in lower case, for matching
  std::optional<std::int64_t> status;
  std::optional<Duration> retry_after;
};

// Only a word such as "overloaded_error" may be logged: free text could quote the prompt.
bool is_identifier(std::string_view text) {
  constexpr std::size_t longest = 48;
  return !text.empty() && text.size() <= longest &&
         std::ranges::all_of(text, [](char c) { return (is_alphanumeric(c) && !is_digit(c)) || c == '_'; });
}

Envelope read_envelope(Json outer) {
  if (outer.is_array()) outer = outer.first();
  const Json error = outer["error"].or_else(outer);
  Envelope envelope{.message = error["message"].or_else(error["detail"]).or_else(error).text(),
                    .status = error["code"].integer()};
  if (const Json cause = error["metadata"]["raw"]; cause.is_string()) envelope.message += ": " + cause.text();
  std::string names;
  for (const Json name : {error["type"], error["code"], error["status"], error["details"]["error_code"]}) {
    if (envelope.type.empty() && is_identifier(name.text()) && !name.is("error")) envelope.type = name.text();
    names += ' ' + name.text();
  }
  for (const Json detail : error["details"]) {
    if (detail["retryDelay"]) envelope.retry_after = parse_duration(detail["retryDelay"].text());
    names += ' ' + detail["reason"].text();
  }
  envelope.words = to_lower(envelope.message + names);
  return envelope;
}

bool mentions(const Envelope& envelope, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return contains(envelope.words, phrase); });
}

bool says_overflow(const Envelope& e) {
  return mentions(e, {"context_length_exceeded", "maximum context length", "exceeds the context window",
                      "prompt is too long", "exceed context limit", "exceeds the maximum number of tokens",
                      "exceed_context_size", "exceeds the available context size"});
}

// Gemini reports ordinary throttling as "exceeded your current quota", so that phrase is not listed.
bool says_no_credit(const Envelope& e) {
  return mentions(e, {"insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit_exceeded",
                      "billing_error", "credit balance is too low", "specified api usage limits"});
}

bool says_unknown_model(const Envelope& e) {
  return mentions(e, {"model_not_found", "not a valid model", "model not exist", "unknown model",
                      "invalid model"}) ||
         glob_matches("*model*does not exist*", e.words);
}

bool says_forbidden_prompt(const Envelope& e) {
  return mentions(e, {"invalid_prompt", "cyber_policy", "bio_policy", "misalignment_policy_violation"});
}

ProviderErrorKind classify(std::int64_t status, const Envelope& envelope, bool asks_to_wait) {
  if (status == 401 || status == 403 || mentions(envelope, {"api_key_invalid"}))
    return ProviderErrorKind::key_refused;
  if (says_no_credit(envelope)) return ProviderErrorKind::no_credit;
  if (status == 402) return asks_to_wait ? ProviderErrorKind::throttled : ProviderErrorKind::no_credit;
  // One request that exceeds the per-minute limit by itself: waiting cannot help.
  if (status == 429 && mentions(envelope, {"request too large"})) return ProviderErrorKind::unsupported;
  if (status == 429 || status == 425) return ProviderErrorKind::throttled;
  if (says_overflow(envelope)) return ProviderErrorKind::overflow;
  if (status == 404 || (status == 400 && says_unknown_model(envelope)))
    return ProviderErrorKind::unknown_model;
  // A redirect means a wrong base_url, most often http for https. The key must not follow it.
  if (status / 100 == 3) return ProviderErrorKind::unknown_model;
  if (status >= 400 && status < 500 && status != 408 && status != 409) return ProviderErrorKind::rejected;
  return ProviderErrorKind::unavailable;
}

ProviderError make_error(ProviderErrorKind kind, std::string cause, Envelope envelope) {
  // A refusal of a key tends to quote part of it, which redaction could not recognise.
  if (kind == ProviderErrorKind::key_refused) envelope.message.clear();
  if (!envelope.type.empty()) cause += ' ' + envelope.type;
  if (envelope.message.size() > longest_message) {
    // Cut between words, so that no half of an echoed key is left behind.
    const auto last_space = envelope.message.rfind(' ', longest_message);
    envelope.message.resize(last_space == std::string::npos ? 0 : last_space);
  }
  return {.kind = kind,
          .cause = std::move(cause),
          .message = printable(envelope.message, longest_message),
          .type = std::move(envelope.type),
          .retry_after = envelope.retry_after};
}

}  // namespace

ProviderError read_error_response(int status, const Headers& headers, std::string_view body, WallTime now) {
  const auto document = wire::JsonDocument::scan(body);
  Envelope envelope = document ? read_envelope(document->root()) : Envelope{.words = to_lower(body)};
  if (const auto wait = wire::requested_wait(headers, now)) envelope.retry_after = wait;
  const ProviderErrorKind kind = classify(status, envelope, headers.has("retry-after"));
  ProviderError error = make_error(kind, fmt::format("HTTP {}", status), std::move(envelope));
  if (kind == ProviderErrorKind::rejected) {
    error.reply = ProviderReply{status, std::string(headers.get("content-type")), std::string(body)};
  }
  return error;
}

ProviderError read_inline_error(Json envelope) {
  Envelope parsed = read_envelope(envelope);
  const bool throttled = parsed.status == 429 || mentions(parsed, {"rate_limit"});
  // A prompt that is refused would be refused again, and says nothing of the model's health.
  const int otherwise = says_forbidden_prompt(parsed) ? 400 : 500;
  const ProviderErrorKind kind = classify(throttled ? 429 : otherwise, parsed, false);
  ProviderError error = make_error(kind, "an error inside a 200", std::move(parsed));
  error.is_error_event = envelope["error"].exists();
  return error;
}

}  // namespace sluice::dialect
