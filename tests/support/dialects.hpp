#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/dialect.hpp"

// A strict client for each dialect. It shares no code with Sluice's readers, so that the two cannot
// agree on a mistake.
namespace sluice::test {

// Those whose requests name the model in the body. Gemini's need post_of().
inline constexpr std::array client_dialects{Dialect::openai, Dialect::anthropic, Dialect::responses};
inline constexpr std::array provider_dialects{Dialect::openai, Dialect::anthropic, Dialect::responses,
                                              Dialect::gemini};
inline constexpr std::array every_dialect = provider_dialects;

inline const std::string messages_hello =
    R"({"type":"message","content":[{"type":"text","text":"Hello"}],"stop_reason":"end_turn"})";

struct SeenCall {
  std::string id;
  std::string name;
  std::string arguments;  // normalised, if they are JSON

  bool operator==(const SeenCall&) const = default;
};

// What a client makes of an answer.
struct Seen {
  std::string text;
  std::string reasoning;
  std::vector<SeenCall> calls;
  std::string finish;  // in Chat's words, or "error"
  std::string error;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  nlohmann::json history = nlohmann::json::array();  // what it would send back in its next request

  // All but the ids and the history, for comparing two answers.
  std::string summary() const;
};

// Takes events or one document. Throws if they break the dialect's rules of order.
Seen read_answer(Dialect client, std::string_view body);

// A stream with this data. An event is named for its `type`, if it has one.
std::string events(std::initializer_list<std::string_view> data);

std::string_view path_of(Dialect client);
// A request here has `model` and `stream` in every dialect. For Gemini, this moves them into the path.
struct Post {
  std::string path;
  std::string body;
};
Post post_of(Dialect client, nlohmann::json request);
// A request with one question and the tool `read`.
nlohmann::json first_request(Dialect client, std::string_view model, bool stream);
// Adds the answer and a result for each of its calls, as an agent would.
nlohmann::json next_request(Dialect client, nlohmann::json request, const Seen& answer,
                            bool strips_reasoning);

}  // namespace sluice::test
