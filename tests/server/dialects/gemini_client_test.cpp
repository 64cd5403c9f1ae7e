#include <fmt/format.h>

#include "support/dialect_test.hpp"

namespace sluice::test {
namespace {

using enum Dialect;
using nlohmann::json;

class GeminiClient : public DialectTest {
 protected:
  static constexpr std::string_view hello =
      R"({"candidates":[{"content":{"role":"model","parts":[{"text":"Hello"}]},"finishReason":"STOP"}]})";

  Message generate(std::string_view model, std::string_view body, const HeaderLines& headers = {}) const {
    return post(body, headers, fmt::format("/v1beta/models/{}:generateContent", model));
  }

  // What a Chat provider gets for this request.
  json as_chat(std::string_view body) {
    const Message response = generate("openai", body);
    EXPECT_EQ(response.status, 200) << response.body;
    return last_body(a);
  }

  void start_gemini(std::string_view model, std::string_view more = "") {
    start_with(
        fmt::format("providers: {{g: {{dialect: gemini, base_url: '$A', api_key: {}}}}}\n"
                    "models: {{m: {{provider: g, {}}}}}\n{}",
                    key_of_a, model, more));
    a.always(replies(200, std::string(hello)));
  }
};

TEST_F(GeminiClient, ARequestAndItsStreamPassUnchangedUnderTheProvidersKey) {
  start_gemini("upstream_model: gemini-3.8-flash", "keys: [{name: k, key: sk-caller-0123456789-gemini}]");
  const std::string body = R"({ "contents":[{"parts":[{"text":"Hi"}]}], "safetySettings":[], "newField":1 })";
  const std::string stream =
      R"(data: {"candidates":[{"content":{"parts":[{"inlineData":{"mimeType":"image/png","data":"AA=="}}]}}]})"
      "\r\n\r\ndata: " +
      std::string(hello) + "\r\n\r\n";
  a.always(streams(stream));
  constexpr std::string_view path = "/v1beta/models/m:streamGenerateContent?alt=sse";

  const Message refused = post(body, {"x-goog-api-key: wrong"}, path);
  EXPECT_EQ(refused.json()["error"]["status"].text(), "UNAUTHENTICATED");
  EXPECT_EQ(post(body, {"x-goog-api-key: sk-caller-0123456789-gemini"}, path).body, stream);
  const Message sent = a.requests().at(0);
  EXPECT_EQ(sent.body, body);
  EXPECT_TRUE(has(sent.start_line, " /v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse "));
  EXPECT_EQ(sent.header("x-goog-api-key"), key_of_a);
}

TEST_F(GeminiClient, ARoutesSettingsGoIntoTheGenerationConfig) {
  start_gemini(
      "upstream_model: gemini-3.8-flash",
      "routes: [{name: r, max_output_tokens: 500, thinking: low, params: {temperature: 0.2, top_p: 0.9}}]");
  generate("m", R"({"contents":[],"generation_config":{"max_output_tokens":"9000","topP":0.5}})");
  EXPECT_EQ(last_body(a),
            R"({"contents":[],"generationConfig":{"maxOutputTokens":500,"topP":0.5,"temperature":0.2,
    "thinkingConfig":{"thinkingLevel":"low"}}})"_json);
}

TEST_F(GeminiClient, ThinkingIsAskedForInTheModelsOwnWay) {
  start_gemini("upstream_model: gemini-2.5-pro");
  const auto sent_for = [&](std::string_view config) {
    generate("m", fmt::format(R"({{"contents":[],"generationConfig":{{"thinkingConfig":{}}}}})", config));
    return last_body(a)["generationConfig"]["thinkingConfig"];
  };
  EXPECT_EQ(sent_for(R"({"thinkingLevel":"HIGH","includeThoughts":true})"),
            R"({"thinkingBudget":24576,"includeThoughts":true})"_json);
  EXPECT_EQ(sent_for(R"({"thinkingBudget":0})"), R"({"thinkingBudget":128})"_json);
  EXPECT_EQ(sent_for(R"({"thinkingBudget":-1})"), R"({"thinkingBudget":-1})"_json);
}

TEST_F(GeminiClient, AQuirkThatChangesTheConversationHoldsToo) {
  start_gemini("quirks: {images: false}");
  const Message response =
      generate("m", R"({"contents":[{"parts":[{"inlineData":{"mimeType":"image/png","data":"AA=="}}]}]})");
  EXPECT_EQ(response.header("x-sluice-dropped"), "image");
  EXPECT_TRUE(has(a.requests().at(0).body, "An image was left out"));
}

TEST_F(GeminiClient, SnakeCaseAndSingleValuesAreReadButTheClientsOwnNamesStay) {
  start_dialects();
  const json sent = as_chat(R"({"system_instruction":{"parts":{"text":"Be brief."}},
    "tools":{"function_declarations":{"name":"read_it","parameters":{"type":"OBJECT","property_ordering":["a_b"],
      "properties":{"a_b":{"type":"ARRAY","min_items":"1","nullable":true,"items":{"type":"STRING"}}}}}},
    "tool_config":{"function_calling_config":{"mode":"ANY","allowed_function_names":["read_it"]}},
    "generation_config":{"max_output_tokens":70,"stop_sequences":["x"],"seed":4.0},
    "contents":[{"parts":{"text":"Go."}},
      {"role":"model","parts":[{"function_call":{"name":"read_it","args":{"a_b":["c_d"]}}}]},
      {"parts":[{"function_response":{"name":"read_it","response":{"e_f":1}}}]}]})");
  EXPECT_EQ(sent["messages"][0], R"({"role":"system","content":"Be brief."})"_json);
  EXPECT_EQ(sent["tools"][0]["function"]["parameters"], R"({"type":"object",
    "properties":{"a_b":{"type":["array","null"],"minItems":1,"items":{"type":"string"}}}})"_json);
  EXPECT_EQ(sent["messages"][2]["tool_calls"][0]["function"]["arguments"], R"({"a_b":["c_d"]})");
  EXPECT_EQ(sent["messages"][3]["content"], R"({"e_f":1})");
  EXPECT_EQ(sent["max_tokens"], 70);
  EXPECT_EQ(sent["stop"], json::array({"x"}));
  EXPECT_EQ(sent["seed"].dump(), "4");
}

TEST_F(GeminiClient, ResultsFindTheirCallsWithOrWithoutIds) {
  start_dialects();
  const json messages = as_chat(R"({"contents":[{"parts":[{"text":"Go."}]},
    {"role":"model","parts":[{"text":"Hel"}]},{"role":"model","parts":[{"text":"lo"},
      {"functionCall":{"name":"a"}},{"functionCall":{"name":"b"}},{"functionCall":{"name":"a"}},
      {"functionCall":{"id":"own","name":"a"}}]},
    {"parts":[{"functionResponse":{"id":"own","name":"a","response":{"output":"4"}}},
      {"functionResponse":{"id":"invented","name":"b","response":{"error":"2"}}},
      {"functionResponse":{"name":"a","response":{"output":"1"}}},
      {"functionResponse":{"name":"a","response":{"output":"3"}}}]}]})")["messages"];
  ASSERT_EQ(messages.size(), 6);
  EXPECT_EQ(messages[1]["content"], "Hello");
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(messages[2 + i]["tool_call_id"], messages[1]["tool_calls"][i]["id"]);
    EXPECT_TRUE(messages[2 + i]["content"].get<std::string>().ends_with(std::to_string(i + 1)));
  }
}

TEST_F(GeminiClient, AnImageArrivesInStandardBase64) {
  start_dialects();
  a.always(replies(200, messages_hello));
  generate("anthropic",
           R"({"contents":[{"parts":[{"inline_data":{"mime_type":"image/png","data":"a-b_"}}]}]})");
  EXPECT_EQ(last_body(a)["messages"][0]["content"][0]["source"],
            R"({"type":"base64","media_type":"image/png","data":"a+b/"})"_json);
}

TEST_F(GeminiClient, WhatCannotBeServedIsRefusedWithItsCause) {
  start_dialects();
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {R"({"contents":[],"cachedContent":"cachedContents/1"})", "cachedContent"},
      {R"({"contents":[],"tools":[{"google_search":{}}]})", "googleSearch"},
      {R"({"contents":[{"parts":[{"inlineData":{"mimeType":"audio/mp3","data":"AA=="}}]}]})",
       "neither an image"},
      {R"({"contents":[],"generationConfig":{"candidateCount":2}})", "several answers"},
      {R"({"contents":[],"generationConfig":{},"generation_config":{}})", "more than once"},
      {R"({"contents":[],"generationConfig":{"maxOutputTokens":1,"max_output_tokens":9}})", "more than once"},
      {R"({"contents":[],"systemInstruction":{},"system_instruction":{}})", "more than once"},
      {R"({"contents":[],"systemInstruction":"Be brief."})", "must be an object"},
      {R"({"contents":[],"generationConfig":{"responseMimeType":"text/x.enum"}})", "responseMimeType"},
      {R"({"messages":[]})", "contents"}};
  for (const auto& [body, cause] : cases) {
    const Message response = generate("openai", body);
    EXPECT_EQ(response.json()["error"]["status"].text(), "INVALID_ARGUMENT") << body;
    EXPECT_TRUE(has(response.body, cause));
  }
  EXPECT_TRUE(
      has(post(R"({"contents":[]})", {}, "/v1beta/models/openai:streamGenerateContent").body, "alt=sse"));
  EXPECT_TRUE(has(post("{}", {}, "/v1beta/models/openai:embedContent").body, "countTokens"));
  EXPECT_EQ(a.count(), 0);
}

TEST_F(GeminiClient, ACallComesWholeOnOneLineOrNotAtAll) {
  start_dialects();
  const auto answer = [&](std::string_view arguments, std::string_view finish) {
    const json call{{"index", 0}, {"id", "x"}, {"function", {{"name", "read"}, {"arguments", arguments}}}};
    const json choice{{"delta", {{"tool_calls", {call}}}}, {"finish_reason", finish}};
    a.next(streams(events({json{{"choices", {choice}}}.dump()}) + done_event));
    return see(gemini, first_request(gemini, "openai", true));
  };
  EXPECT_EQ(answer("{\n  \"p\": 1\n}", "tool_calls").calls,
            (std::vector<SeenCall>{{"x", "read", R"({"p":1})"}}));
  const Seen cut = answer(R"({"p": "ab)", "length");
  EXPECT_EQ(cut.finish, "length");
  EXPECT_TRUE(cut.calls.empty());
}

TEST_F(GeminiClient, WaitingAndBreakingAreWrittenAsItsSdkReadsThem) {
  start({.defaults = "hold_headers: 1ms, keepalive: 1ms"});
  const Turnstile turnstile;
  a.always([turnstile](ProviderCall& call) {
    turnstile.wait();
    call.open_stream().send(text_event("Hel"));
  });
  const Post sent = post_of(gemini, first_request(gemini, "a", true));
  const auto client = open(sent.body, {}, sent.path);
  ASSERT_TRUE(client->sees("\n\n"));
  turnstile.admit();
  const std::string body = client->finish().body;
  EXPECT_TRUE(trim(body).starts_with("data: ")) << body;
  EXPECT_TRUE(body.ends_with("}}\n")) << body;
  EXPECT_EQ(read_answer(gemini, body).finish, "error");
}

TEST_F(GeminiClient, AProvidersCommentIsLeftOutAndItsErrorComesInBothForms) {
  start_gemini("");
  const std::string text = R"(data: {"candidates":[{"content":{"parts":[{"text":"Hel"}]}}]})"
                           "\n\n";
  a.always(streams(text + ": ping\n\n"
                          R"({"error":{"code":503,"message":"Busy."}})"
                          "\n\n"));
  const std::string body = ask(gemini, first_request(gemini, "m", true)).body;
  EXPECT_TRUE(body.starts_with(text + R"(data: {"error")")) << body;
  EXPECT_TRUE(body.ends_with("}}\n")) << body;
  EXPECT_EQ(occurrences(body, "Busy."), 2);
}

TEST_F(GeminiClient, AParamIsTheSameInEitherSpelling) {
  start_gemini("quirks: {refused_params: [service_tier]}",
               "routes: [{name: r, params: {safety_settings: [1]}}]");
  const Message response = generate("m", R"({"contents":[],"service_tier":"priority","safety_settings":[]})");
  EXPECT_EQ(last_body(a), R"({"contents":[],"safetySettings":[]})"_json);
  EXPECT_EQ(response.header("x-sluice-dropped"), "serviceTier");
}

TEST_F(GeminiClient, ThoughtsComeOnlyWhenAskedFor) {
  start_dialects();
  a.always(streams(events({R"({"choices":[{"delta":{"reasoning_content":"Well."}}]})"}) + whole_stream()));
  json request = first_request(gemini, "openai", true);
  EXPECT_EQ(see(gemini, request).reasoning, "Well.");
  request.erase("generationConfig");
  EXPECT_EQ(see(gemini, request).reasoning, "");
}

TEST_F(GeminiClient, AnAnswerThatIsNoObjectIsAskedForInWords) {
  start_dialects();
  const json sent = as_chat(R"({"contents":[{"parts":[{"text":"List them."}]}],"generationConfig":{
    "responseMimeType":"application/json",
    "responseSchema":{"type":"ARRAY","items":{"type":"STRING","nullable":true,"enum":["a"]}}}})");
  EXPECT_FALSE(sent.contains("response_format"));
  EXPECT_TRUE(has(sent["messages"][0]["content"].get<std::string>(),
                  R"({"type":"array","items":{"type":["string","null"],"enum":[null,"a"]}})"));
}

TEST_F(GeminiClient, AFileCountsEvenInAPartThatClaimsToBeAThought) {
  start_dialects();
  const Message counted =
      post(R"({"contents":[{"parts":[{"thought":true,"inlineData":{"mimeType":"image/png","data":""}}]}]})",
           {}, "/v1beta/models/openai:countTokens");
  EXPECT_GT(counted.json()["totalTokens"].integer(), 1000);
}

TEST_F(GeminiClient, ARateLimitSaysWhenToTryAgain) {
  start_gemini("limits: {rate: 1/min, burst: 1}", "defaults: {max_wait: 0}");
  generate("m", R"({"contents":[]})");
  const Message limited = generate("m", R"({"contents":[]})");
  EXPECT_EQ(limited.status, 429);
  EXPECT_EQ(limited.json()["error"]["details"].first()["retryDelay"].text(),
            limited.header("retry-after") + 's');
}

TEST_F(GeminiClient, TokensAreCountedByTheProviderOrElseEstimated) {
  start_dialects();
  a.always(replies(200, R"({"totalTokens":31})"));
  const std::string body =
      R"({"generateContentRequest":{"model":"models/x","contents":[{"parts":[{"text":"Count these words, please."}]}]}})";
  EXPECT_EQ(post(body, {}, "/v1beta/models/gemini:countTokens").body, R"({"totalTokens":31})");
  EXPECT_TRUE(has(a.requests().at(0).start_line, "/gemini-3.8-flash:countTokens "));
  EXPECT_EQ(last_body(a)["generateContentRequest"]["model"], "models/gemini-3.8-flash");

  const Message estimated = post(body, {}, "/v1beta/models/anthropic:countTokens");
  EXPECT_EQ(estimated.header("x-sluice-estimated"), "true");
  EXPECT_GT(estimated.json()["totalTokens"].integer(), 4);
  EXPECT_EQ(a.count(), 1);
}

TEST_F(GeminiClient, ModelsAreListedAndNamedAsInItsApi) {
  start_with(
      "providers: {p: {base_url: '$A'}}\nmodels: {'team/coder:7b': {provider: p, context_window: 9000}}");
  const Message list = get("/v1beta/models");
  EXPECT_EQ(list.json()["models"].first()["name"].text(), "models/team/coder:7b");
  EXPECT_EQ(get("/v1beta/models/team/coder:7b").json()["inputTokenLimit"].integer(), 9000);
  for (const std::string_view name : {"team/coder:7b", "team%2Fcoder%3A7b", "team/coder:7b[sluice]"})
    EXPECT_EQ(generate(name, R"({"contents":[{"parts":[{"text":"Hi"}]}]})").status, 200) << name;
}

TEST_F(GeminiClient, TheDefaultModelServesOnlyANameThatTheKeyCannotAskFor) {
  start({.top = "keys: [{name: k, key: sk-caller-0123456789-gemini, models: [b]}, {name: all, key: "
                "sk-caller-0123456789-all}]"});
  const auto served = [&](std::string_view model, const std::string& key, const std::string& fallback) {
    const Message response =
        generate(model, R"({"contents":[{"parts":[{"text":"Hi"}]}]})",
                 {"x-goog-api-key: sk-caller-0123456789-" + key, "X-Default-Model: " + fallback});
    return response.status == 200 ? response.header("x-sluice-model") : std::to_string(response.status);
  };
  EXPECT_EQ(served("gemini-3-flash-preview", "all", "b"), "b");
  EXPECT_EQ(served("a", "all", "b"), "a");
  EXPECT_EQ(served("a", "gemini", "b"), "b");
  EXPECT_EQ(served("unknown", "gemini", "a"), "403");
}

}  // namespace
}  // namespace sluice::test
