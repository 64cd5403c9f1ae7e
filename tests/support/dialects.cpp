#include "support/dialects.hpp"

#include <stdexcept>

#include "sluice/core/text.hpp"

namespace sluice::test {
namespace {

using nlohmann::json;

struct Event {
  std::string name;
  json data;
};

void require(bool holds, const std::string& rule) {
  if (!holds) throw std::runtime_error("broken rule: " + rule);
}

std::string text_at(const json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

void append(json& object, const char* key, const std::string& piece) {
  object[key] = text_at(object, key) + piece;
}

std::string normalised(const std::string& arguments) {
  const json parsed = json::parse(arguments, nullptr, false);
  return parsed.is_discarded() ? arguments : parsed.dump();
}

std::vector<Event> events_of(std::string_view body) {
  std::vector<Event> events;
  Event event;
  while (!body.empty()) {
    const std::string_view line = body.substr(0, body.find('\n'));
    body.remove_prefix(std::min(body.size(), line.size() + 1));
    if (line.starts_with("event: ")) event.name = line.substr(7);
    if (line.starts_with("data: {")) event.data = json::parse(line.substr(6));
    if ((trim(line).empty() || body.empty()) && !event.data.is_null())
      events.push_back(std::exchange(event, {}));
  }
  return events;
}

void join_chat_delta(json& message, const json& delta) {
  if (delta.contains("role")) message["role"] = delta["role"];
  require(message.contains("role"), "the role comes first");
  for (const char* key : {"content", "reasoning_content", "reasoning"}) {
    if (!text_at(delta, key).empty()) append(message, key, delta[key]);
  }
  for (const json& piece : delta.value("tool_calls", json::array())) {
    json& calls = message["tool_calls"];
    const std::size_t index = piece.at("index");
    require(index <= calls.size(), "calls are numbered from 0");
    if (index == calls.size()) {
      calls.push_back({{"id", piece.at("id")},
                       {"type", piece.at("type")},
                       {"function", {{"name", piece["function"].at("name")}}}});
    }
    append(calls[index]["function"], "arguments", text_at(piece["function"], "arguments"));
  }
}

json join_chat(const std::vector<Event>& events) {
  json whole{{"choices", {{{"message", json::object()}}}}};
  json& choice = whole["choices"][0];
  for (const auto& [name, chunk] : events) {
    for (const char* key : {"error", "usage"}) {
      if (chunk.contains(key) && chunk[key].is_object()) whole[key] = chunk[key];
    }
    for (const json& piece : chunk.value("choices", json::array())) {
      join_chat_delta(choice["message"], piece.at("delta"));
      if (!text_at(piece, "finish_reason").empty()) choice["finish_reason"] = piece["finish_reason"];
    }
  }
  return whole;
}

json join_messages(const std::vector<Event>& events) {
  json whole;
  json open;
  bool stopped = false;
  for (const auto& [name, event] : events) {
    require(name == text_at(event, "type"), "an event is named for its type");
    if (name == "ping") continue;
    if (name == "error") return event;
    require(!stopped && whole.is_null() == (name == "message_start"), "one message_start, first");
    if (event.contains("index"))
      require(event["index"] == whole["content"].size(), "blocks are numbered from 0");
    require(open.is_null() != (name == "content_block_delta" || name == "content_block_stop"),
            "one block is open at a time");
    if (name == "message_start") whole = event["message"];
    if (name == "content_block_start") open = event["content_block"];
    for (const char* key : {"text", "thinking", "signature", "partial_json"}) {
      if (name == "content_block_delta" && event["delta"].contains(key))
        append(open, key, event["delta"][key]);
    }
    if (name == "content_block_stop") {
      if (!text_at(open, "partial_json").empty())
        open["input"] = json::parse(text_at(open, "partial_json"), nullptr, false);
      open.erase("partial_json");
      whole["content"].push_back(std::exchange(open, {}));
    }
    if (name == "message_delta") {
      whole.update(event["delta"]);
      whole["usage"].update(event["usage"]);
    }
    stopped = name == "message_stop";
  }
  require(stopped, "message_stop comes last");
  return whole;
}

std::string content_of_item(const json& item) {
  std::string content = text_at(item, "arguments") + text_at(item, "input");
  for (const json& part : item.value(item["type"] == "message" ? "content" : "summary", json::array())) {
    content += text_at(part, "text");
  }
  return content;
}

json join_responses(const std::vector<Event>& events) {
  json done = json::array();
  json open;
  std::string pieces;
  for (const auto& [name, event] : events) {
    require(name == text_at(event, "type"), "an event is named for its type");
    if (name == "response.failed") return event["response"];
    if (name == "response.completed" || name == "response.incomplete") {
      require(events.front().name == "response.created", "response.created comes first");
      require(open.is_null() && event["response"]["output"].size() == done.size(),
              "every item is closed once");
      return event["response"];
    }
    if (!event.contains("output_index")) continue;
    require(event["output_index"] == done.size(), "items are numbered from 0");
    require(open.is_null() == (name == "response.output_item.added"), "one item is open at a time");
    if (open.is_null()) open = event["item"];
    if (name.ends_with(".delta")) pieces += text_at(event, "delta");
    if (name == "response.output_item.done") {
      require(std::exchange(pieces, {}) == content_of_item(event["item"]),
              "an item is the sum of its deltas");
      done.push_back(std::exchange(open, {}));
    }
  }
  throw std::runtime_error("the stream has no final event");
}

json join_gemini(const std::vector<Event>& events) {
  json whole{{"candidates", {{{"content", {{"role", "model"}, {"parts", json::array()}}}}}}};
  json& candidate = whole["candidates"][0];
  for (const auto& [name, chunk] : events) {
    if (chunk.contains("error")) return chunk;
    if (chunk.contains("usageMetadata")) whole["usageMetadata"] = chunk["usageMetadata"];
    for (const json& piece : chunk.value("candidates", json::array())) {
      for (const json& part : piece.value("/content/parts"_json_pointer, json::array()))
        candidate["content"]["parts"].push_back(part);
      if (piece.contains("finishReason")) candidate["finishReason"] = piece["finishReason"];
    }
  }
  return whole;
}

Seen see_chat(const json& whole) {
  const json& message = whole.at("choices").at(0).at("message");
  const json usage = whole.value("usage", json::object());
  Seen seen{.text = text_at(message, "content"),
            .reasoning = text_at(message, "reasoning_content") + text_at(message, "reasoning"),
            .finish = whole["choices"][0].at("finish_reason"),
            .input_tokens = usage.value("prompt_tokens", 0),
            .output_tokens = usage.value("completion_tokens", 0),
            .history = json::array({message})};
  for (const json& call : message.value("tool_calls", json::array())) {
    seen.calls.push_back({call["id"], call["function"]["name"], normalised(call["function"]["arguments"])});
  }
  return seen;
}

Seen see_messages(const json& whole) {
  const json finishes{{"tool_use", "tool_calls"}, {"max_tokens", "length"}, {"refusal", "content_filter"}};
  const json& usage = whole.at("usage");
  Seen seen{.finish = finishes.value(whole.at("stop_reason").get<std::string>(), "stop"),
            .input_tokens = usage.value("input_tokens", 0) + usage.value("cache_read_input_tokens", 0) +
                            usage.value("cache_creation_input_tokens", 0),
            .output_tokens = usage.value("output_tokens", 0),
            .history = json::array({{{"role", "assistant"}, {"content", whole.at("content")}}})};
  for (const json& block : whole["content"]) {
    seen.text += text_at(block, "text");
    seen.reasoning += text_at(block, "thinking");
    if (block["type"] == "tool_use")
      seen.calls.push_back({block["id"], block["name"], block["input"].dump()});
  }
  return seen;
}

Seen see_responses(const json& whole) {
  Seen seen{.input_tokens = whole.at("usage").value("input_tokens", 0),
            .output_tokens = whole["usage"].value("output_tokens", 0),
            .history = whole.at("output")};
  for (const json& item : seen.history) {
    if (item.contains("call_id")) {
      seen.calls.push_back({item["call_id"], item["name"], normalised(content_of_item(item))});
    } else {
      (item["type"] == "message" ? seen.text : seen.reasoning) += content_of_item(item);
    }
  }
  seen.finish = seen.calls.empty() ? "stop" : "tool_calls";
  if (whole.at("status") == "incomplete") {
    seen.finish = whole["incomplete_details"]["reason"] == "content_filter" ? "content_filter" : "length";
  }
  return seen;
}

Seen see_gemini(const json& whole) {
  const json finishes{{"MAX_TOKENS", "length"}, {"SAFETY", "content_filter"}};
  const json& candidate = whole.at("candidates").at(0);
  const json usage = whole.value("usageMetadata", json::object());
  Seen seen{.input_tokens = usage.value("promptTokenCount", 0) + usage.value("toolUsePromptTokenCount", 0),
            .output_tokens = usage.value("candidatesTokenCount", 0) + usage.value("thoughtsTokenCount", 0),
            .history = json::array({candidate.value("content", json::object())})};
  for (const json& part : candidate.value("/content/parts"_json_pointer, json::array())) {
    (part.value("thought", false) ? seen.reasoning : seen.text) += text_at(part, "text");
    if (!part.contains("functionCall")) continue;
    const json& call = part["functionCall"];
    seen.calls.push_back({text_at(call, "id"), call.at("name"), call.value("args", json::object()).dump()});
  }
  seen.finish = finishes.value(candidate.at("finishReason").get<std::string>(),
                               seen.calls.empty() ? "stop" : "tool_calls");
  return seen;
}

// As Gemini CLI does, this keeps the signatures even where it strips the thoughts.
json next_gemini_request(json request, const Seen& answer, bool strips_reasoning) {
  json turn = answer.history.at(0);
  if (strips_reasoning)
    std::erase_if(turn["parts"].get_ref<json::array_t&>(),
                  [](const json& part) { return part.contains("thought"); });
  json parts = json::array();
  for (const SeenCall& call : answer.calls) {
    json result{{"name", call.name}, {"response", {{"output", "done"}}}};
    if (!call.id.empty()) result["id"] = call.id;
    parts.push_back({{"functionResponse", result}});
  }
  if (parts.empty()) parts.push_back({{"text", "Go on."}});
  request["contents"].push_back(turn);
  request["contents"].push_back({{"role", "user"}, {"parts", parts}});
  return request;
}

void strip_reasoning(json& list) {
  std::erase_if(list.get_ref<json::array_t&>(), [](const json& element) {
    const std::string type = text_at(element, "type");
    return type == "reasoning" || type.ends_with("thinking");
  });
  for (json& element : list) {
    for (const char* key : {"reasoning_content", "reasoning", "reasoning_details"}) element.erase(key);
    if (element.contains("content") && element["content"].is_array()) strip_reasoning(element["content"]);
  }
}

}  // namespace

std::string Seen::summary() const {
  json listed = json::array();
  for (const SeenCall& call : calls) listed.push_back(call.name + call.arguments);
  return json{text, reasoning, listed, finish, error, input_tokens, output_tokens}.dump();
}

Seen read_answer(Dialect client, std::string_view body) {
  constexpr std::array joiners{join_chat, join_messages, join_responses, join_gemini};
  constexpr std::array seers{see_chat, see_messages, see_responses, see_gemini};
  const auto dialect = static_cast<std::size_t>(client);
  // Gemini ends a broken stream with a bare error.
  if (const auto bare = body.rfind("\n{");
      client == Dialect::gemini && !body.starts_with('{') && bare != std::string_view::npos)
    body.remove_prefix(bare + 1);
  const json whole = body.starts_with('{') ? json::parse(body) : joiners.at(dialect)(events_of(body));
  if (whole.contains("error") && whole["error"].is_object()) {
    return {.finish = "error", .error = whole["error"].at("message")};
  }
  return seers.at(dialect)(whole);
}

std::string events(std::initializer_list<std::string_view> data) {
  std::string stream;
  for (const std::string_view one : data) {
    const auto parsed = nlohmann::ordered_json::parse(one);
    if (parsed.contains("type")) stream += "event: " + parsed["type"].get<std::string>() + '\n';
    stream += "data: " + parsed.dump() + "\n\n";
  }
  return stream;
}

std::string_view path_of(Dialect client) {
  constexpr std::array<std::string_view, 3> paths{"/v1/chat/completions", "/v1/messages", "/v1/responses"};
  return paths.at(static_cast<std::size_t>(client));
}

Post post_of(Dialect client, json request) {
  if (client != Dialect::gemini) return {std::string(path_of(client)), request.dump()};
  const std::string path =
      "/v1beta/models/" + text_at(request, "model") +
      (request.value("stream", false) ? ":streamGenerateContent?alt=sse" : ":generateContent");
  request.erase("model");
  request.erase("stream");
  return {path, request.dump()};
}

json first_request(Dialect client, std::string_view model, bool stream) {
  constexpr std::array<std::string_view, 4> requests{
      R"({"messages":[{"role":"user","content":"Read it."}],
          "tools":[{"type":"function","function":{"name":"read","parameters":{"type":"object"}}}]})",
      R"({"max_tokens":8000,"messages":[{"role":"user","content":"Read it."}],
          "tools":[{"name":"read","input_schema":{"type":"object"}}]})",
      R"({"store":false,"input":[{"role":"user","content":"Read it."}],
          "tools":[{"type":"function","name":"read","parameters":{"type":"object"}}]})",
      R"({"contents":[{"role":"user","parts":[{"text":"Read it."}]}],
          "generationConfig":{"thinkingConfig":{"includeThoughts":true}},
          "tools":[{"functionDeclarations":[{"name":"read","parametersJsonSchema":{"type":"object"}}]}]})"};
  json request = json::parse(requests.at(static_cast<std::size_t>(client)));
  request.update({{"model", model}, {"stream", stream}});
  if (client == Dialect::openai && stream) request["stream_options"]["include_usage"] = true;
  return request;
}

json next_request(Dialect client, json request, const Seen& answer, bool strips_reasoning) {
  if (client == Dialect::gemini) return next_gemini_request(std::move(request), answer, strips_reasoning);
  json& list = request[client == Dialect::responses ? "input" : "messages"];
  list.insert(list.end(), answer.history.begin(), answer.history.end());
  if (strips_reasoning) strip_reasoning(list);
  json blocks = json::array();
  for (const SeenCall& call : answer.calls) {
    if (client == Dialect::openai) {
      list.push_back({{"role", "tool"}, {"tool_call_id", call.id}, {"content", "done"}});
    } else if (client == Dialect::responses) {
      list.push_back({{"type", "function_call_output"}, {"call_id", call.id}, {"output", "done"}});
    } else {
      blocks.push_back({{"type", "tool_result"}, {"tool_use_id", call.id}, {"content", "done"}});
    }
  }
  if (!blocks.empty()) list.push_back({{"role", "user"}, {"content", blocks}});
  if (answer.calls.empty()) list.push_back({{"role", "user"}, {"content", "Go on."}});
  return request;
}

}  // namespace sluice::test
