#include <fmt/format.h>

#include "support/certificate.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

const std::string good_key(key_of_a);
const std::string bad_key = "sk-revoked-9876543210";

// A provider that has the models "a" and "b", and lists only "a".
struct Relay {
  int list_status = 200;
  bool list_is_public = false;
  bool describes_keys = false;

  void operator()(ProviderCall& call) const {
    const bool has_key = contains(call.request.headers.lines(), good_key);
    const bool wants_list = contains(call.request.target(), "/models");
    const std::string model = call.request.json()["model"].text();
    if (wants_list && (has_key || list_is_public || list_status != 200)) {
      call.reply(list_status, list_status == 200 ? R"({"data":[{"id":"a"}]})" : "<html>No.</html>");
    } else if (!has_key) {
      call.reply(401, error_json("invalid_api_key", "Wrong key: " + call.request.header("authorization")));
    } else if (call.request.target() == "/v1/key") {
      call.reply(describes_keys ? 200 : 404, R"({"data":{"usage":0}})");
    } else if (model != "a" && model != "b") {
      call.reply(404, error_json("model_not_found", "There is no such model."));
    } else {
      call.reply(200,
                 call.request.target().ends_with("count_tokens") ? R"({"input_tokens":8})" : whole_answer());
    }
  }
};

class Probe : public GatewayTest {
 protected:
  Probe() { a.always(Relay{}); }

  // `provider` is members of the provider "relay", which is A unless they say otherwise.
  void probe(const std::string& provider = R"(api_key: "${GOOD}")",
             const std::string& rest = "models: {a: {provider: relay}}") {
    const std::string url = contains(provider, "base_url") ? "" : fmt::format("base_url: '{}', ", a.url());
    folder.write("sluice.yaml", fmt::format("providers:\n  relay: {{{}{}}}\n{}\n", url, provider, rest));
    found = run_sluice({"check", "--probe"}, folder.path(), {"GOOD=" + good_key, "BAD=" + bad_key});
    EXPECT_FALSE(has(found.out + found.log, good_key));
    EXPECT_FALSE(has(found.out + found.log, bad_key));
  }

  testing::AssertionResult passes() const {
    if (found.status == 0 && !contains(found.out, "FAILED")) return testing::AssertionSuccess();
    return testing::AssertionFailure() << found.out << found.log;
  }

  // Those settings, and no other.
  testing::AssertionResult blames(const std::string& settings) const {
    if (found.status == 1 && found.log == "sluice: the probe failed; check " + settings + '\n')
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << found.out << found.log;
  }

  std::vector<Message> posts() {
    auto requests = a.requests();
    std::erase_if(requests, [](const Message& request) { return request.start_line.starts_with("GET"); });
    return requests;
  }

  Finished found;
};

TEST_F(Probe, AListProvesTheKeyAndTheModelsForNothing) {
  probe();
  EXPECT_TRUE(passes());
  EXPECT_TRUE(has(found.out, "Nothing was spent."));
  EXPECT_EQ(posts().size(), 0U);
  const std::size_t calls = a.count();
  EXPECT_EQ(run_sluice({"check"}, folder.path(), {"GOOD=" + good_key}).status, 0);
  EXPECT_EQ(a.count(), calls);
}

TEST_F(Probe, EachDialectIsAskedInItsOwnWay) {
  probe(R"(dialect: anthropic, api_key: "${GOOD}", headers: {X-Team: blue})",
        "models: {a: {provider: relay}, b: {provider: relay}}");
  EXPECT_TRUE(passes());
  EXPECT_EQ(a.requests().at(0).target(), "/v1/models?limit=1000");
  for (const std::string& line :
       {"x-api-key: " + good_key, std::string("anthropic-version: "), std::string("X-Team: blue")})
    EXPECT_TRUE(has(a.requests().at(0).headers.lines(), line));
  ASSERT_EQ(posts().size(), 1U);
  EXPECT_EQ(posts()[0].target(), "/v1/messages/count_tokens");
  EXPECT_TRUE(has(found.out, "Nothing was spent."));

  b.next(replies(200, R"({"models":[{"name":"models/a"}]})")).always(replies(403));
  probe(fmt::format(R"(dialect: gemini, base_url: "{}", api_key: "${{GOOD}}")", b.url()));
  EXPECT_TRUE(passes());
  EXPECT_EQ(b.requests().at(0).target(), "/v1beta/models?pageSize=1000");
  EXPECT_EQ(b.requests().at(0).header("x-goog-api-key"), good_key);
}

TEST_F(Probe, ARefusedOrMissingKeyIsNamedByItsSetting) {
  probe(R"(api_key: "${BAD}")");
  EXPECT_TRUE(blames("providers.relay.api_key"));
  probe("");
  EXPECT_TRUE(blames("providers.relay.api_key"));
  folder.write("keys", good_key + '\n' + bad_key);
  probe("api_key_file: keys");
  EXPECT_TRUE(blames("providers.relay.api_key_file"));
  EXPECT_TRUE(has(found.out, "FAILED  key 2 of 2"));
  EXPECT_TRUE(has(found.out, "ok      model a"));
}

TEST_F(Probe, APublicListProvesNoKey) {
  a.always(Relay{.list_is_public = true, .describes_keys = true});
  probe();
  EXPECT_TRUE(passes());
  EXPECT_EQ(posts().size(), 0U);
  probe(R"(api_key: "${BAD}")");
  EXPECT_TRUE(blames("providers.relay.api_key"));

  a.always(Relay{.list_is_public = true});
  probe(R"(api_key: "${GOOD}")",
        "models: {a: {provider: relay}, again: {provider: relay, upstream_model: a}}");
  EXPECT_TRUE(passes());
  EXPECT_TRUE(has(found.out, "at most 16 output tokens each: 1."));
}

TEST_F(Probe, AModelThatIsNotListedIsTried) {
  probe(R"(api_key: "${GOOD}", unlisted: "x-*")", R"(
models: {b: {provider: relay, fallback: [x-1]}, typo: {provider: relay, upstream_model: aa}}
routes: [{chain: [b, x-2]}])");
  EXPECT_TRUE(blames("models.typo.upstream_model, models.b.fallback, routes[0].chain"));
  EXPECT_TRUE(has(found.out, "ok      model b"));
  EXPECT_TRUE(has(found.out, "the closest there is a; check models.typo.upstream_model"));
  EXPECT_EQ(posts().at(0).json()["max_tokens"].integer(), 16);
}

TEST_F(Probe, WithNoListEachModelIsPaidForOnce) {
  for (const int status : {403, 404}) {
    a.always(Relay{.list_status = status});
    const std::size_t before = posts().size();
    probe(R"(api_key: "${GOOD}")",
          "models: {typo: {provider: relay}, a: {provider: relay}, b: {provider: relay}}");
    EXPECT_TRUE(blames("models.typo.upstream_model"));
    EXPECT_EQ(posts().size() - before, 3U);
    probe(R"(api_key: "${BAD}")");
    EXPECT_TRUE(blames("providers.relay.api_key"));
  }
}

TEST_F(Probe, AnEmbeddingModelIsTriedAsOne) {
  a.next(replies(404)).next(replies(400)).next(replies(200, R"({"data":[{"embedding":[0.5]}]})"));
  probe();
  EXPECT_TRUE(passes());
  EXPECT_EQ(a.requests().at(2).target(), "/v1/embeddings");
}

TEST_F(Probe, AModelThatSpendsTheWholeTrialThinkingHasAnswered) {
  const std::vector<std::pair<std::string, std::string>> answers{
      {"openai", R"({"choices":[{"message":{"role":"assistant","content":null},"finish_reason":"length"}]})"},
      {"responses",
       R"({"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[]})"},
      {"gemini", R"({"candidates":[{"content":{"role":"model"},"finishReason":"MAX_TOKENS"}]})"}};
  for (const auto& [dialect, answer] : answers) {
    a.next(replies(404)).next(replies(200, answer));
    probe("dialect: " + dialect);
    EXPECT_TRUE(passes()) << dialect;
  }
}

TEST_F(Probe, EachRefusalBlamesItsOwnSetting) {
  const std::string address = "providers.relay.base_url";
  const std::vector<std::pair<Script, std::string>> cases{
      {replies(404, "Not Found"), address + " or providers.relay.dialect"},
      {replies(200, "<html>Welcome</html>"), address + " or providers.relay.dialect"},
      {replies(301, "", {"Location: " + b.url()}), address},
      {replies(503, error_json("overloaded", "Busy, " + good_key)), address},
      {replies(403), "providers.relay.api_key"},
      {replies(429, error_json("insufficient_quota", "Pay up.")), "providers.relay.api_key"},
      {replies(400, error_json("invalid_request", "Not for \x1b[2J" + good_key)), "models.a.upstream_model"},
      {replies(200, std::string(17 << 20, ' ')), address},
      {[](ProviderCall& call) { call.reset(); }, address}};
  for (const auto& [script, settings] : cases) {
    a.always(script);
    probe();
    EXPECT_TRUE(blames(settings));
    EXPECT_FALSE(has(found.out, "\x1b"));
  }
  EXPECT_EQ(b.count(), 0U);
}

TEST_F(Probe, ThrottlingIsOnlyAWarning) {
  a.always(replies(429));
  probe();
  EXPECT_TRUE(passes());
  EXPECT_TRUE(has(found.out, "warning model a"));
}

TEST_F(Probe, ASilentProviderCostsOneTimeoutAndDelaysNoOther) {
  const Turnstile other_was_asked;
  a.always(after(other_was_asked, stalls()));
  b.always([=](ProviderCall& call) {
    other_was_asked.admit();
    Relay{.list_is_public = true}(call);
  });
  probe(R"(api_key: ["${GOOD}", "${BAD}"])", fmt::format(R"(  local: {{base_url: "{}"}}
models: {{slow: {{provider: relay}}, a: {{provider: local}}}}
defaults: {{response_timeout: 2s}})",
                                                         b.url()));
  EXPECT_TRUE(blames("providers.relay.base_url"));
  EXPECT_TRUE(has(found.out, "no answer in 2s"));
  EXPECT_TRUE(has(found.out, "ok      model a"));
  EXPECT_EQ(a.count(), 1U);
}

TEST_F(Probe, ACertificateIsCheckedBeforeTheKeyIsSent) {
  const Certificate certificate("localhost");
  Provider secure(certificate.context());
  secure.always(Relay{});
  const std::string members =
      fmt::format(R"(base_url: "https://localhost:{}", api_key: "${{GOOD}}")", secure.port());
  probe(members);
  EXPECT_TRUE(blames("providers.relay.base_url or providers.relay.ca_file"));
  EXPECT_EQ(secure.count(), 0U);
  probe(members + ", ca_file: " + certificate.file());
  EXPECT_TRUE(passes());
  EXPECT_TRUE(has(found.out, "certificate is trusted"));
}

TEST_F(Probe, WithNoConfigItNamesTheVariable) {
  EXPECT_TRUE(has(sluice({"check", "--probe"}).log, "no provider to probe"));
  found = run_sluice({"check", "--probe"}, folder.path(),
                     {"OPENAI_API_KEY=" + bad_key, "OPENAI_BASE_URL=" + a.url()});
  EXPECT_EQ(found.status, 1);
  EXPECT_TRUE(has(found.log, "${OPENAI_API_KEY}"));
}

}  // namespace
}  // namespace sluice::test
