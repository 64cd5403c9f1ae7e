#include <fmt/format.h>

#include <set>

#include "support/priced_test.hpp"
#include "support/shifted_clock.hpp"

namespace sluice::test {
namespace {

// A list in the form of models.dev's, whose latest change is on `day`.
std::string list_of(std::string_view day, std::string_view output_of_new = "4") {
  std::string json = R"({
  "groq": {"models": {
    "new/coder": {"cost": {"input": 1, "output": OUTPUT, "cache_read": 0.25,
                           "context_over_200k": {"input": 2, "output": 8},
                           "tiers": [{"input": 3, "output": 9, "tier": {"type": "context", "size": 500000}},
                                     {"input": 2, "output": 8, "tier": {"type": "context", "size": 272000}}]},
                  "experimental": {"modes": {"fast": {"cost": {"input": 2.5, "output": 10},
                                                      "provider": {"body": {"service_tier": "priority"}}}}},
                  "limit": {"context": 1000000, "input": 900000, "output": 8000}, "temperature": false,
                  "modalities": {"input": ["text"]}, "last_updated": "DAY"},
    "openai/gpt-oss-120b": {"cost": {"input": 9, "output": 9}, "limit": {"context": 0, "output": 0}},
    "costless": {"limit": {"context": 8000, "output": 9000}, "status": "deprecated"},
    "trial": {"cost": {"input": 0, "output": 0}},
    "gift:free": {"cost": {"input": 0, "output": 0}},
    "tab\tbed": {}}},
  "some-plan": {"models": {"big": {"cost": {"input": 0, "output": 0}}}}})";
  replace_all(json, "DAY", day);
  replace_all(json, "OUTPUT", output_of_new);
  return json;
}

class CatalogueUpdate : public PricedTest {
 protected:
  void SetUp() override {
    set_clock(folder, "2027-01-05");
    ledger_differs_by_design = true;
  }
  Strings variables() const { return with_shifted_clock({"GROQ_API_KEY=dummy", "GROQ_BASE_URL=" + a.url()}); }
  Finished run(const Strings& arguments) const { return run_sluice(arguments, folder.path(), variables()); }
  Finished update(const std::string& json) const {
    return run({"catalogue", "update", folder.write("api.json", json)});
  }
  // Its input, output, window and source.
  std::string listed(const std::string& pattern) const {
    const Parsed rows(run({"catalogue", "list", pattern, "--format", "json"}).out);
    wire::Json row = rows["rows"].first();
    for (const wire::Json other : rows["rows"]) {
      if (other["provider"].text() + '/' + other["model"].text() == pattern) row = other;
    }
    return fmt::format("{} {} {} {}", row["input"].raw(), row["output"].raw(), row["context_window"].raw(),
                       row["source"].text());
  }
};

std::string million_each() {
  return chat_with(R"("prompt_tokens":1000000,"completion_tokens":1000000)");
}

TEST_F(CatalogueUpdate, TheListTakesEffectOnReloadWithItsPricesWindowsAndAbilities) {
  start_with(
      "providers: {groq: {unlisted: true}}\nmodels: {coder: {provider: groq, upstream_model: new/coder}}",
      variables());
  EXPECT_EQ(chat_cost("coder", million_each()), "null");
  const Finished updated = update(list_of("2027-01-02"));
  EXPECT_TRUE(has(updated.out, "groq/new/coder: 1 in, 0.25 cached, 4 out"));
  EXPECT_EQ(chat_cost("coder", million_each()), "null");
  EXPECT_TRUE(has(run({"reload"}).out, "changed the catalogue"));

  EXPECT_EQ(chat_cost("coder", million_each()), "12");
  EXPECT_EQ(chat_cost("coder", chat_with(R"("prompt_tokens":250000,"completion_tokens":0)")), "0.25");
  EXPECT_EQ(chat_cost("coder", chat_with(R"("prompt_tokens":300000,"completion_tokens":0)")), "0.6");
  EXPECT_EQ(chat_cost("coder", chat_with(R"("prompt_tokens":100000,"completion_tokens":0)",
                                         R"(,"service_tier":"priority")")),
            "0.25");
  EXPECT_EQ(get("/v1/models/coder").json()["context_window"].integer(), 900'000);
  const Message fitted = post(
      R"({"model":"coder","temperature":1,"max_tokens":9999,"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]})");
  EXPECT_TRUE(has(fitted.header("x-sluice-dropped"), "temperature"));
  EXPECT_FALSE(has(a.requests().back().body, "AAAA"));
  EXPECT_EQ(a.requests().back().json()["max_tokens"].integer(), 8000);

  EXPECT_EQ(chat_cost("openai/gpt-oss-120b", million_each()), "18");
  EXPECT_EQ(chat_cost("costless", million_each()), "null");
  EXPECT_EQ(chat_cost("trial", million_each()), "null");
  EXPECT_EQ(chat_cost("gift:free", million_each()), "0");
  EXPECT_TRUE(has(update(list_of("2027-01-03", "5")).out, "groq/new/coder: price 1 in, 0.25 cached, 4 out"));
  EXPECT_TRUE(has(update(list_of("2027-01-03", "5")).out, "Nothing changed"));
}

TEST_F(CatalogueUpdate, ADaemonWithNoFileTakesItUpTooAndKeepsItsCap) {
  daemon.emplace(Strings{"serve", "--listen", "127.0.0.1:0", "--daily-usd", "10"}, folder.path(),
                 variables());
  port = daemon->port();
  EXPECT_EQ(post(plain_request("new/coder")).status, 404);
  ASSERT_EQ(update(list_of("2027-01-02")).status, 0);
  EXPECT_TRUE(has(run({"reload"}).out, "changed the catalogue"));
  EXPECT_TRUE(has(chat_cost("trial", million_each()), "it has no price"));
  EXPECT_EQ(chat_cost("new/coder", million_each()), "12");
  EXPECT_EQ(post(plain_request("new/coder")).status, 402);
}

TEST_F(CatalogueUpdate, TheSourceWithTheLaterDateWinsAndTheOtherFillsItsGaps) {
  EXPECT_TRUE(has(update(list_of("2026-08")).out, "The built-in models are newer"));
  EXPECT_EQ(listed("groq/openai/gpt-oss-120b"), "0.15 0.6 131072 built-in");
  EXPECT_EQ(listed("*coder"), "1 4 900000 list");
  ASSERT_EQ(update(list_of("2027-01-02")).status, 0);
  EXPECT_EQ(listed("groq/openai/gpt-oss-120b"), "9 9 131072 list");
  std::string lagging = list_of("2027-01-02");
  replace_all(lagging, R"("cost": {"input": 9,)", R"("last_updated": "2026-04-24", "cost": {"input": 9,)");
  ASSERT_EQ(update(lagging).status, 0);
  EXPECT_EQ(listed("groq/openai/gpt-oss-120b"), "0.15 0.6 131072 built-in");
  EXPECT_EQ(listed("some-plan"), "null null null list");
  EXPECT_EQ(listed("gemini/gemini-3.8-flash"), "1.5 7.5 1048576 built-in");
  set_clock(folder, "2027-06-01");
  replace_all(lagging, "2027-01-02", "2027-05-30");
  ASSERT_EQ(update(lagging).status, 0);
  EXPECT_EQ(listed("groq/openai/gpt-oss-120b"), "9 9 131072 list");
}

TEST_F(CatalogueUpdate, ABadOrCutDownloadLeavesTheOldList) {
  const std::string good = list_of("2027-01-02");
  b.next(replies(302, "", {"Location: /moved/api.json"})).next(replies(200, "\xef\xbb\xbf" + good));
  const Strings download{"catalogue", "update", b.url() + "/api.json?token=hush"};
  ASSERT_EQ(run(download).status, 0);
  EXPECT_EQ(b.requests().back().target(), "/moved/api.json");

  const std::string next = list_of("2027-01-03", "5");
  const Script cut = [next](ProviderCall& call) { call.open_stream().send(next); };
  const std::vector<std::pair<Script, std::string>> cases{
      {replies(503), "HTTP 503"},
      {replies(200, "<html>"), "JSON"},
      {replies(200, next.substr(0, 500)), "JSON"},
      {replies(200, R"({"error":{"code":1}})"), "no provider"},
      {replies(200, "[]"), "no provider"},
      {replies(301, "", {"Location: /"}), "too often"},
      {cut, "cannot use"}};
  for (const auto& [script, cause] : cases) {
    b.always(script);
    const Finished failed = run(download);
    EXPECT_EQ(failed.status, 1);
    EXPECT_TRUE(has(failed.log, cause));
    EXPECT_FALSE(has(failed.log, "hush"));
  }
  EXPECT_TRUE(has(run({"catalogue", "update", "missing.json"}).log, "No such file"));
  EXPECT_EQ(listed("*coder"), "1 4 900000 list");
}

TEST_F(CatalogueUpdate, ADamagedStoredListIsOnlyAWarning) {
  folder.write("sluice.yaml", "data_dir: data\nproviders: {groq: {}}");
  ASSERT_EQ(update(list_of("2027-01-02")).status, 0);
  const std::string stored = read_file(folder.path() / "data/catalogue.tsv");
  for (const std::string& damaged : {stored.substr(0, stored.size() - 9), std::string(), std::string("\n")}) {
    folder.write("data/catalogue.tsv", damaged);
    const Finished checked = run({"check"});
    EXPECT_EQ(checked.status, 0);
    EXPECT_TRUE(has(checked.log, "catalogue.tsv is not used: it is damaged"));
  }
  ASSERT_EQ(update(list_of("2027-01-02")).status, 0);
  EXPECT_EQ(run({"check"}).log, "");
}

TEST_F(CatalogueUpdate, CheckWarnsOfAStaleCatalogueAndOfRetiredModels) {
  folder.write("sluice.yaml", R"(providers: {groq: {}}
models: {kimi: {provider: groq, upstream_model: moonshotai/kimi-k2-instruct}, costless: {provider: groq}})");
  EXPECT_TRUE(has(run({"check"}).log, "kimi at groq was retired on"));
  EXPECT_FALSE(has(run({"check"}).log, "stale"));
  set_clock(folder, "2028-01-01");
  EXPECT_TRUE(has(run({"check"}).log, "the catalogue is stale"));
  ASSERT_EQ(update(list_of("2027-12-30")).status, 0);
  EXPECT_FALSE(has(run({"check"}).log, "stale"));
  EXPECT_TRUE(has(run({"check"}).log, "costless at groq is deprecated"));
}

TEST_F(CatalogueUpdate, ARealCopyOfTheListIsReadWhole) {
  if (fixtures().empty()) GTEST_SKIP() << "SLUICE_FIXTURES is not set";
  ASSERT_EQ(run({"catalogue", "update", fixtures() / "providers/catalogue/api.json.gz"}).status, 0);
  const Parsed all(run({"catalogue", "list", "--format", "json"}).out);
  std::set<std::string> providers;
  for (const wire::Json row : all["rows"]) providers.insert(row["provider"].text());
  EXPECT_GE(providers.size(), 191U);
  EXPECT_GE(std::ranges::distance(all["rows"]), 6742);
  EXPECT_EQ(listed("deepseek/deepseek-v4-pro"), "1.32 3.96 1000000 built-in");
  EXPECT_TRUE(listed("zai-coding-plan").starts_with("null null"));
}

}  // namespace
}  // namespace sluice::test
