#include "support/chat.hpp"

#include <fmt/format.h>

namespace sluice::test {
namespace {

std::string chunk(std::string_view delta, std::string_view finish = "null") {
  return fmt::format(
      R"(data: {{"id":"c1","object":"chat.completion.chunk","choices":[{{"index":0,"delta":{{{}}},"finish_reason":{}}}]}})"
      "\n\n",
      delta, finish);
}

std::string usage(std::int64_t input, std::int64_t output) {
  return fmt::format(R"("usage":{{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})", input,
                     output, input + output);
}

}  // namespace

std::string plain_request(std::string_view model, std::string_view more) {
  return fmt::format(R"({{"model":{},"messages":[{{"role":"user","content":"{}"}}]{}}})", quote(model),
                     prompt_text, more);
}

std::string stream_request(std::string_view model, std::string_view more) {
  return plain_request(model,
                       R"(,"stream":true,"stream_options":{"include_usage":true})" + std::string(more));
}

std::string role_event() {
  return chunk(R"("role":"assistant","content":"")");
}

std::string text_event(std::string_view text) {
  return chunk("\"content\":" + quote(text));
}

std::string call_event(std::string_view arguments) {
  return chunk(fmt::format(
      R"("tool_calls":[{{"index":0,"id":"call_1","type":"function","function":{{"name":"write","arguments":{}}}}}])",
      quote(arguments)));
}

std::string finish_event(std::string_view reason) {
  return chunk("", quote(reason));
}

std::string usage_event(std::int64_t input, std::int64_t output) {
  return fmt::format("data: {{\"id\":\"c1\",\"choices\":[],{}}}\n\n", usage(input, output));
}

std::string error_json(std::string_view type, std::string_view message) {
  return fmt::format(R"({{"error":{{"type":{},"message":{}}}}})", quote(type), quote(message));
}

std::string error_event(std::string_view type, std::string_view message) {
  return "data: " + error_json(type, message) + "\n\n";
}

std::string whole_stream(std::string_view text) {
  return role_event() + text_event(text) + finish_event() + usage_event() + done_event;
}

std::string whole_answer(std::string_view text, std::int64_t input, std::int64_t output) {
  return fmt::format(
      R"({{"id":"c1","choices":[{{"index":0,"message":{{"role":"assistant","content":{}}},"finish_reason":"stop"}}],{}}})",
      quote(text), usage(input, output));
}

Script answers(const std::string& text, std::int64_t input, std::int64_t output) {
  return [=](ProviderCall& call) {
    if (call.wants_stream()) {
      call.stream(role_event() + text_event(text) + finish_event() + usage_event(input, output) + done_event);
    } else {
      call.reply(200, whole_answer(text, input, output));
    }
  };
}

Script replies(int status, const std::string& body, const HeaderLines& headers) {
  return [=](ProviderCall& call) { call.reply(status, body, headers); };
}

Script streams(const std::string& events) {
  return [=](ProviderCall& call) { call.stream(events); };
}

Script stalls(const std::string& events) {
  return [=](ProviderCall& call) {
    if (!events.empty()) call.open_stream().send(events);
    call.wait_for_hang_up();
  };
}

Script after(const Turnstile& turnstile, const Script& script) {
  return [=](ProviderCall& call) {
    if (turnstile.wait()) script(call);
  };
}

}  // namespace sluice::test
