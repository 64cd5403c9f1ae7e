#pragma once

#include "support/provider.hpp"

// Pieces of Chat Completions traffic, and the usual things a provider does with them.
namespace sluice::test {

inline constexpr std::string_view prompt_text = "a private prompt";

// `more` is further members, each with a comma before it.
std::string plain_request(std::string_view model = "a", std::string_view more = "");
std::string stream_request(std::string_view model = "a", std::string_view more = "");

std::string role_event();
std::string text_event(std::string_view text);
std::string call_event(std::string_view arguments);
std::string finish_event(std::string_view reason = "stop");
std::string usage_event(std::int64_t input = 10, std::int64_t output = 5);
std::string error_event(std::string_view type, std::string_view message);
inline const std::string done_event = "data: [DONE]\n\n";

// From the role to the end marker.
std::string whole_stream(std::string_view text = "Hello");
std::string whole_answer(std::string_view text = "Hello", std::int64_t input = 10, std::int64_t output = 5);
std::string error_json(std::string_view type, std::string_view message);

Script answers(const std::string& text = "Hello", std::int64_t input = 10, std::int64_t output = 5);
Script replies(int status, const std::string& body = error_json("server_error", "It broke."),
               const HeaderLines& headers = {});
Script streams(const std::string& events);
// Sends these events, or not even a head if there are none, and then nothing until the gateway hangs up.
Script stalls(const std::string& events = "");
Script after(const Turnstile& turnstile, const Script& script);

}  // namespace sluice::test
