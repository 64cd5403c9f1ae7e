#include <atomic>
#include <random>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

using Streams = GatewayTest;

Script in_pieces(const std::string& events, const std::vector<std::size_t>& sizes) {
  return [=](ProviderCall& call) {
    call.open_stream();
    std::string_view rest = events;
    for (std::size_t i = 0; !rest.empty(); ++i) {
      const std::string_view piece = rest.substr(0, sizes[i % sizes.size()]);
      call.send(piece);
      rest.remove_prefix(piece.size());
    }
    call.end_stream();
  };
}

void expect_broken(const Message& response, std::string_view delivered) {
  EXPECT_EQ(response.status, 200);
  EXPECT_TRUE(response.complete);
  EXPECT_TRUE(response.body.starts_with(delivered)) << response.body;
  EXPECT_TRUE(Parsed(response.events().back())["error"]["message"].is_string()) << response.body;
  EXPECT_FALSE(has(response.body, "[DONE]"));
  EXPECT_FALSE(has(response.body, R"("finish_reason":")"));
}

TEST_F(Streams, AreTheSameWhereverACharacterIsCut) {
  start();
  const std::string events =
      text_event("你好🙂") + call_event(R"({"名":"🚀"})") + finish_event("tool_calls") + done_event;
  Client client(port);
  a.next(in_pieces(events, {1}));
  EXPECT_EQ(client.send("POST", chat_path, stream_request()).finish().body, events);
  for (std::size_t cut = 1; cut < events.size(); ++cut) {
    a.next(in_pieces(events, {cut, events.size()}));
    ASSERT_EQ(client.send("POST", chat_path, stream_request()).finish().body, events) << cut;
  }
}

TEST_F(Streams, AnyFramingGivesTheSameEventsAndCost) {
  start({.a = "price: {input: 1, output: 2}"});
  const auto with = [](std::string text, std::string_view from, std::string_view to) {
    replace_all(text, from, to);
    return text;
  };
  const std::string plain = whole_stream();
  for (const std::string& events :
       {plain, with(plain, "\n", "\r\n"), with(plain, "\n", "\r"), with(plain, "data: ", "data:"),
        with(plain, "data: ", ": a comment\n\nid: 7\ndata: "),
        with(plain, R"("choices")", "\ndata: \"choices\""), "\xef\xbb\xbf" + plain,
        whole_stream(std::string(std::size_t{2} << 20, 'x'))}) {
    a.next(in_pieces(events, {events.size() > 10'000 ? 50'000U : 1U}));
    const Message response = post(stream_request());
    EXPECT_TRUE(response.body == events) << response.body.substr(0, 1000);
    EXPECT_EQ(log_of(response)["cost_usd"].raw(), "0.00002");
  }
}

TEST_F(Streams, AnEventOverTheCapIsAnExplicitError) {
  start({.top = "max_event_size: 64KiB"});
  a.next(stalls(text_event("Hel") + "data: " + std::string(100'000, 'x')));
  const Message response = post(stream_request());
  expect_broken(response, text_event("Hel"));
  EXPECT_TRUE(has(response.body, "max_event_size"));
}

TEST_F(Streams, EachEventArrivesBeforeTheNextIsSent) {
  start();
  const Turnstile seen;
  a.next([=](ProviderCall& call) {
    call.open_stream().send(text_event("one"));
    if (seen.wait()) call.send(text_event("two") + finish_event() + done_event);
    call.end_stream();
  });
  const auto client = open(stream_request(), {"Accept-Encoding: gzip"});
  EXPECT_TRUE(client->sees("one"));
  seen.admit();
  const Message response = client->finish();
  EXPECT_TRUE(has(response.body, "two"));
  EXPECT_EQ(response.header("x-accel-buffering"), "no");
  EXPECT_EQ(response.header("cache-control"), "no-cache");
  EXPECT_EQ(response.header("content-encoding"), "");
  EXPECT_EQ(a.requests()[0].header("accept-encoding"), "identity");
}

TEST_F(Streams, HalfAToolCallNeverLooksCompleteAndIsNeverRetried) {
  start();
  const std::string half = text_event("Writing") + call_event(R"({"pa)");
  const Turnstile seen;
  const std::vector<Script> endings{
      [](ProviderCall&) {},
      [](ProviderCall& call) { call.reset(); },
      [](ProviderCall& call) { call.end_stream(); },
      [](ProviderCall& call) { call.send(done_event); },
      [](ProviderCall& call) {
        call.send(R"(data: {"choices":[{"del)");
        call.end_stream();
      },
  };
  for (const Script& ending : endings) {
    a.next([=](ProviderCall& call) {
      call.open_stream().send(half);
      after(seen, ending)(call);
    });
    const auto client = open(stream_request());
    EXPECT_TRUE(client->sees("call_1"));
    seen.admit(1);
    const Message response = client->finish();
    expect_broken(response, half);
    EXPECT_EQ(response.events().size(), 3U);
    EXPECT_EQ(log_of(response)["outcome"].text(), "truncated");
  }
  EXPECT_EQ(b.count(), 0U);
}

TEST_F(Streams, AFinishIsASuccessWhateverFollowsIt) {
  start({.defaults = "finish_grace: 100ms"});
  const std::string finished = text_event("Hello") + finish_event();
  a.next(streams(finished + usage_event()));
  a.next([=](ProviderCall& call) { call.open_stream().send(finished); });
  a.next(stalls(finished));
  for (const bool has_usage : {true, false, false}) {
    const Message response = post(stream_request());
    EXPECT_TRUE(response.complete);
    EXPECT_EQ(response.body, has_usage ? finished + usage_event() : finished);
    const Parsed line = log_of(response);
    EXPECT_EQ(line["outcome"].text(), "ok");
    EXPECT_EQ(line["estimated"].is_true(), !has_usage);
  }
}

TEST_F(Streams, AFinishThatReportsAFailureGetsAnErrorAndNoEndMarker) {
  start();
  a.next(streams(text_event("Hel") + finish_event("insufficient_system_resource") + done_event));
  const Message response = post(stream_request());
  EXPECT_TRUE(Parsed(response.events().back())["error"]);
  EXPECT_FALSE(has(response.body, "[DONE]"));
}

TEST_F(Streams, OneChoicesFinishDoesNotEndTheOthers) {
  start();
  a.next(streams(text_event("one") + finish_event() +
                 R"(data: {"choices":[{"index":1,"delta":{"content":"tw"}}]})"
                 "\n\n"));
  EXPECT_EQ(log_of(post(stream_request("a", R"(,"n":2)")))["outcome"].text(), "truncated");
}

TEST_F(Streams, TheUsageChunkIsWithheldFromAClientThatDidNotAsk) {
  start();
  const Message response = post(plain_request("a", R"(,"stream":true)"));
  EXPECT_EQ(response.body, role_event() + text_event("Hello") + finish_event() + done_event);
  EXPECT_TRUE(a.requests()[0].json()["stream_options"]["include_usage"].is_true());
  EXPECT_EQ(log_of(response)["output_tokens"].integer(), 5);
}

TEST_F(Streams, AnErrorAfterOutputKeepsItsTypeAndMessageButNotTheKey) {
  start();
  a.next(streams(text_event("Hel") + error_event("overloaded_error", "Busy, " + std::string(key_of_a))));
  const Message response = post(stream_request());
  expect_broken(response, text_event("Hel"));
  EXPECT_EQ(response.events().back(), error_json("overloaded_error", "Busy, [redacted]"));
  EXPECT_EQ(response.events().size(), 2U);
}

TEST_F(Streams, NonsenseInsideA200GoesToTheNextModelUnseen) {
  start({.defaults = "breaker: {failures: 100}"});
  b.always(answers("from b"));
  for (const Script& nonsense :
       {replies(200, error_json("overloaded_error", "Busy")),
        replies(200, "<html>Sign in</html>", {"Content-Type: text/html"}), replies(200, ""),
        replies(200, "{}"), streams(""), streams(role_event()), streams(role_event() + done_event),
        streams("data: {broken\n\n"), streams(role_event() + error_event("overloaded_error", "Busy"))}) {
    a.always(nonsense);
    EXPECT_EQ(post(stream_request()).body, whole_stream("from b"));
    const Message plain = post(plain_request());
    EXPECT_EQ(plain.body, whole_answer("from b"));
    EXPECT_EQ(plain.header("x-sluice-model"), "b");
    EXPECT_EQ(plain.header("x-sluice-attempts"), "2");
  }
}

TEST_F(Streams, WhenEveryModelFailsBeforeOutputTheStatusIsReal) {
  start({.defaults = "retries: 0"});
  a.always(streams(role_event() + error_event("overloaded_error", "A is busy")));
  b.always(streams(role_event()));
  const Message response = post(stream_request());
  EXPECT_EQ(response.status, 502);
  EXPECT_EQ(response.error_code(), "upstream_failed");
  EXPECT_EQ(response.json()["error"]["type"].text(), "overloaded_error");
  EXPECT_TRUE(has(response.body, "A is busy"));
}

TEST_F(Streams, AProviderThatIgnoresStreamStillGivesTheClientEvents) {
  start();
  a.next(replies(200, whole_answer("all at once")));
  const Message response = post(stream_request());
  EXPECT_EQ(response.header("content-type"), "text/event-stream");
  EXPECT_TRUE(has(response.body, R"("content":"all at once")"));
  EXPECT_EQ(response.events().back(), "[DONE]");
}

TEST_F(Streams, SilenceBeforeOutputGetsHeldHeadersAndThenTheNextModel) {
  start({.defaults = "hold_headers: 20ms, keepalive: 20ms, timeout: 1s"});
  a.next([](ProviderCall& call) {
    call.open_stream().send(role_event());
    while (call.send(": still thinking\n\n") && !call.wait_for_hang_up(50ms)) {
    }
  });
  const Message response = post(stream_request());
  EXPECT_TRUE(response.body.starts_with(": keep-alive\n\n: keep-alive\n\n")) << response.body;
  EXPECT_TRUE(response.body.ends_with(whole_stream()));
  EXPECT_EQ(occurrences(response.body, "assistant"), 1U);
  EXPECT_EQ(response.header("x-sluice-model"), "");
  EXPECT_EQ(log_of(response)["model"].text(), "b");
}

TEST_F(Streams, KeepAlivesFallBetweenEventsAndResetNoTimer) {
  start({.defaults = "keepalive: 20ms, idle_timeout: 500ms"});
  a.next(stalls(text_event("Hel") + R"(data: {"choices":)"));
  const Message response = post(stream_request());
  expect_broken(response, text_event("Hel") + ": keep-alive\n\n");
  EXPECT_EQ(response.events().size(), 2U);
  EXPECT_EQ(Parsed(response.events().back())["error"]["code"].text(), "upstream_timeout");
}

TEST_F(Streams, AProvidersPingsExtendAStreamOnlyUpToTheResponseTimeout) {
  start({.defaults = "idle_timeout: 1s, response_timeout: 1500ms"});
  a.next([](ProviderCall& call) {
    call.open_stream().send(text_event("Hel"));
    while (call.send(": ping\n\n") && !call.wait_for_hang_up(50ms)) {
    }
  });
  const Message response = post(stream_request());
  expect_broken(response, text_event("Hel"));
  EXPECT_TRUE(has(response.body, "no further output in 1.5s"));
}

TEST_F(Streams, ARefusalAfterHeldHeadersIsAnEventAndAnOverflowIsRemembered) {
  start({.a = "fallback: []", .defaults = "hold_headers: 10ms"});
  const Turnstile held;
  a.next(after(
      held, replies(400, error_json("invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"))));
  const auto client = open(stream_request());
  EXPECT_EQ(client->head().status, 200);
  held.admit();
  EXPECT_EQ(Parsed(client->finish().events().back())["error"]["code"].text(), "context_length_exceeded");

  const Message retry = post(plain_request());
  EXPECT_EQ(retry.status, 400);
  EXPECT_EQ(retry.error_code(), "context_length_exceeded");
  EXPECT_EQ(a.count(), 1U);
  EXPECT_EQ(post(R"({"model":"a","messages":[{"role":"user","content":"short"}]})").status, 200);
}

TEST_F(Streams, AClientThatDoesNotReadSlowsTheProviderAndIsDropped) {
  start({.top = "client_timeout: 300ms"});
  constexpr std::size_t offered = std::size_t{200} << 20;
  std::atomic<std::size_t> sent = 0;
  a.next([&](ProviderCall& call) {
    call.open_stream();
    for (const std::string event = text_event(std::string(60'000, 'x')); sent < offered && call.send(event);)
      sent += event.size();
  });
  const auto client = open(stream_request());
  EXPECT_TRUE(daemon->logs("client_closed"));
  ASSERT_TRUE(a.wait_until_quiet());
  EXPECT_LT(sent, offered / 4);  // what the sockets' own buffers hold
}

TEST_F(Streams, EveryChatRecordingPassesUnchangedAndIsMeteredAsExpected) {
  if (fixtures().empty()) GTEST_SKIP() << "SLUICE_FIXTURES is not set";
  start({.a = "fallback: []", .defaults = "retries: 0, max_wait: 0"});
  const auto recorded = fixtures() / "providers/recorded";
  const Parsed expected(read_file(recorded / "expected.json"));
  std::mt19937 random(1);
  int replayed = 0;
  for (const wire::Json recording : expected.root()) {
    if (!recording["dialect"].is("openai-chat") || recording["http_status"].integer() != 200) continue;
    SCOPED_TRACE(recording.key().bytes);
    const std::string bytes = read_file(recorded / recording.key().bytes);
    const bool streamed = recording["stream"].is_true();
    for (const std::size_t most : {1U, 7U, 300U, 1'000'000U}) {
      const std::vector sizes{random() % most + 1, random() % most + 1, random() % most + 1};
      a.next(streamed ? in_pieces(bytes, sizes) : replies(200, bytes));
      const Message response = post(streamed ? stream_request() : plain_request());
      EXPECT_EQ(response.body, bytes);
      const Parsed line = log_of(response);
      EXPECT_EQ(line["outcome"].text(), recording["error"] ? "truncated" : "ok");
      EXPECT_EQ(line["input_tokens"].integer(), recording["usage"]["input_total"].integer());
      EXPECT_EQ(line["cached_tokens"].integer(), recording["usage"]["cached"].integer());
      EXPECT_EQ(line["output_tokens"].integer(), recording["usage"]["output_total"].integer());
    }
    ++replayed;
  }
  EXPECT_GE(replayed, 10);
}

}  // namespace
}  // namespace sluice::test
