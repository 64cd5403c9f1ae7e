#include <fmt/format.h>

#include <csignal>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

const std::string priced = "price: {input: 3, cached_input: 0.3, output: 15}";
const std::string team_keys = R"(keys:
  - {name: root, key: admin-key-0123456789, scopes: [admin]}
  - {name: api, key: api-key-0123456789, user: backend, workspace: billing, limits: {daily_usd: 5}}
  - {name: web, key: web-key-0123456789, user: frontend, models: [b]}
)";
const HeaderLines as_admin{"Authorization: Bearer admin-key-0123456789"};
const HeaderLines as_api{"Authorization: Bearer api-key-0123456789"};
const HeaderLines as_web{"Authorization: Bearer web-key-0123456789"};
const Strings readings{"overview", "spend", "report", "budgets", "live", "requests", "keys"};

Strings column(wire::Json rows, std::string_view name) {
  Strings values;
  for (const wire::Json row : rows)
    values.push_back(row[name].is_string() ? row[name].text() : std::string(row[name].raw()));
  return values;
}

class Admin : public GatewayTest {
 protected:
  Parsed read(const std::string& target, const HeaderLines& headers = {}) const {
    const Message answer = get("/admin/" + target, headers);
    EXPECT_EQ(answer.status, 200) << target << ": " << answer.body;
    return answer.json();
  }
  Message create(std::string_view terms, const HeaderLines& headers = {}) const {
    return post(terms, headers, "/admin/keys");
  }
  Message revoke(std::string_view name, const HeaderLines& headers) const {
    return post(fmt::format(R"({{"name": "{}"}})", name), headers, "/admin/keys/revoke");
  }
  static HeaderLines holder_of(const Message& created) {
    EXPECT_EQ(created.status, 200) << created.body;
    return {"Authorization: Bearer " + created.json()["key"].text()};
  }
};

TEST_F(Admin, ThePageComesFromTheBinaryUnderAStrictPolicyAndNeedsNoKey) {
  start({.a = priced, .b = priced, .top = team_keys});
  const Message page = get("/");
  EXPECT_EQ(page.body, read_file(SLUICE_SOURCE_DIR "/src/admin/page/index.html"));
  EXPECT_TRUE(has(page.header("content-security-policy"), "default-src 'none'; script-src 'self';"));
  EXPECT_FALSE(has(page.header("content-security-policy"), "unsafe"));
  EXPECT_TRUE(has(get("/dashboard/chart.min.js").body, "Chart.js"));
  EXPECT_EQ(get("/", {"If-None-Match: " + page.header("etag")}).status, 304);
  EXPECT_EQ(get("/dashboard/../sluice.yaml").status, 404);
  EXPECT_EQ(post("{}", {}, "/").status, 405);
}

TEST_F(Admin, OnceKeysExistEveryRouteNeedsTheScopeAdmin) {
  start({.a = priced, .b = priced, .top = team_keys});
  for (const std::string& name : readings) {
    EXPECT_EQ(get("/admin/" + name).status, 401) << name;
    EXPECT_EQ(get("/admin/" + name, as_api).status, 403) << name;
    const Message answer = get("/admin/" + name, as_admin);
    EXPECT_TRUE(answer.json().root().is_object()) << answer.body;
    EXPECT_EQ(answer.status, 200) << name;
    EXPECT_EQ(answer.header("cache-control"), "no-store");
    EXPECT_FALSE(has(answer.body, "0123456789")) << "a key is in " << name;
  }
  EXPECT_EQ(create(R"({"name": "mine", "scopes": ["admin"]})", as_api).status, 403);
  EXPECT_EQ(revoke("root", as_api).status, 403);
  EXPECT_EQ(get("/admin/nothing").status, 401);
  EXPECT_EQ(get("/admin/nothing", as_admin).status, 404);
}

TEST_F(Admin, AForeignPageCanNeitherReadNorChangeAnything) {
  start({.top = "allowed_origins: [\"https://ide.example\"]"});
  const std::string terms = R"({"name": "theirs", "scopes": ["admin"]})";
  for (const char* header :
       {"Origin: https://other.example", "Origin: null", "Origin: https://ide.example",
        "Host: rebound.example", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"}) {
    EXPECT_EQ(get("/admin/spend", {header}).status, 403) << header;
    EXPECT_EQ(create(terms, {header}).status, 403) << header;
  }
  EXPECT_EQ(create(terms, {"Content-Type: text/plain"}).status, 400);
  EXPECT_TRUE(read("keys")["keys"].empty());
}

TEST_F(Admin, AllowAnonymousOpensNeitherTheFiguresNorTheKeysToStrangers) {
  start({.top = "allow_anonymous: true"});
  EXPECT_EQ(post(plain_request(), {"Host: gateway.example"}).status, 200);
  EXPECT_EQ(get("/admin/spend", {"Host: gateway.example"}).status, 403);
  EXPECT_TRUE(read("overview")["may_change_keys"].is_false());
  EXPECT_TRUE(has(create(R"({"name": "mine", "scopes": ["admin"]})").body, "sluice keys create"));
  EXPECT_TRUE(read("keys")["keys"].empty());
}

TEST_F(Admin, SpendAndItsExportEqualTheReport) {
  start({.a = "price: {input: 3, output: 15, long_context: {above: 1000, input: 6, output: 30}}",
         .b = "price: {input: 0.28, output: 0.42}"});
  a.next(answers("Hi", 12'345, 678)).next(replies(500)).next(answers("Hi", 900, 20));
  for (const char* workspace : {"api", "=web", "api"})
    ASSERT_EQ(post(plain_request(), {fmt::format("X-Workspace: {}", workspace)}).status, 200);

  const Parsed spend = read("spend?since=7d&baseline=a");
  EXPECT_EQ(spend["total"]["cost_usd"].raw(), "0.0974149");
  EXPECT_EQ(std::ranges::distance(spend["days"]), 7);
  for (const std::string by : {"model", "persona", "workspace", "user"}) {
    const Parsed printed = report({"--by", by, "--baseline", "a"});
    EXPECT_EQ(column(spend["by"][by], "name"), column(printed["rows"], by));
    for (const char* figure : {"requests", "input_tokens", "output_tokens", "cost_usd"})
      EXPECT_EQ(column(spend["by"][by], figure), column(printed["rows"], figure)) << by << ' ' << figure;
    EXPECT_EQ(spend["total"]["baseline_usd"].raw(), printed["total"]["baseline_usd"].raw());
  }
  const Message csv = get("/admin/report?by=day%2Cworkspace&format=csv");
  EXPECT_EQ(csv.header("content-type"), "text/csv; charset=utf-8");
  EXPECT_EQ(csv.body, sluice({"report", "--by", "day,workspace", "--format", "csv"}).out);
}

TEST_F(Admin, BadInputIsRefusedWithItsFix) {
  start({.a = priced});
  const std::vector<std::pair<std::string, std::string>> targets{
      {"spend?sinse=7d", R"(closest: \"since\")"},
      {"spend?since=2026-12-31T25", "or a time such as"},
      {"spend?since=400d", "1 to 366 days"},
      {"spend?baseline=b", "set models.b.price"},
      {"report?by=modle", R"(closest: \"model\")"},
      {"report?format=xml", "use json, csv"},
      {"report?month=2026-13", "such as 2026-11"},
      {"requests?only=slow", "use failed"},
      {"requests?limit=0", "1 to 500"},
      {"requests?before=-9223372036854775808", "`next`"},
      {"requests?text=%ff", "UTF-8"},
      {"requests?user=a&user=b", "given twice"}};
  for (const auto& [target, fix] : targets) {
    const Message answer = get("/admin/" + target);
    EXPECT_EQ(answer.status, 400) << target;
    EXPECT_TRUE(has(answer.body, fix));
  }
  const std::vector<std::pair<std::string, std::string>> bodies{
      {"[", "JSON object"},
      {"{}", "name: expected"},
      {R"({"name": "a\nb"})", "name: expected"},
      {R"({"name": "k", "user": 7})", "user: expected"},
      {R"({"name": "k", "scope": ["admin"]})", R"(closest: \"scopes\")"},
      {R"({"name": "k", "scopes": "admin"})", "a list"},
      {R"({"name": "k", "scopes": []})", "at least one"},
      {R"({"name": "k", "scopes": ["root"]})", "unknown scope"},
      {R"({"name": "k", "scopes": ["mcp"], "tools": ["read_file"]})", "server__tool"},
      {R"({"name": "k", "tools": ["files__read_file"]})", "the scope mcp"},
      {R"({"name": "k", "models": ["c"]})", "unknown model"}};
  for (const auto& [body, fix] : bodies) {
    const Message answer = create(body);
    EXPECT_EQ(answer.status, 400) << body;
    EXPECT_TRUE(has(answer.body, fix));
  }
  EXPECT_EQ(create(std::string(70'000, ' ')).status, 413);
}

TEST_F(Admin, KeysTakeEffectAtOnceAndNeverLockTheAdminOut) {
  start();
  EXPECT_TRUE(has(create(R"({"name": "agent"})").body, "none would open /admin"));
  EXPECT_EQ(post(plain_request()).status, 200);

  const HeaderLines owner = holder_of(create(R"({"name": "owner", "scopes": ["admin"]})"));
  EXPECT_EQ(post(plain_request()).status, 401);
  const HeaderLines agent = holder_of(create(R"({"name": "agent", "models": ["b"]})", owner));
  EXPECT_EQ(post(plain_request("b"), agent).status, 200);
  EXPECT_EQ(post(plain_request("a"), agent).status, 403);
  EXPECT_TRUE(has(create(R"({"name": "agent"})", owner).body, "already exists"));

  EXPECT_EQ(revoke("agent", owner).status, 200);
  EXPECT_EQ(post(plain_request("b"), agent).status, 401);
  EXPECT_TRUE(has(revoke("agent", owner).body, "No key in force"));
  EXPECT_TRUE(has(revoke("owner", owner).body, "last key with the scope admin"));

  restart(SIGKILL);
  const Parsed listed = read("keys", owner);
  EXPECT_EQ(column(listed["keys"], "name"), (Strings{"owner", "agent"}));
  EXPECT_TRUE(listed["keys"].last()["revoked"].is_string());
}

TEST_F(Admin, ACallThatBeganBeforeTheFirstKeyGetsNoKeyOfItsOwn) {
  start();
  const std::string terms = R"({"name": "late", "scopes": ["admin"]})";
  Client late(port);
  late.send("POST", "/admin/keys", "",
            {fmt::format("Content-Length: {}", terms.size()), "Expect: 100-continue"});
  Message go_on;
  ASSERT_TRUE(late.connection().read_head(go_on));
  ASSERT_EQ(go_on.status, 100);
  ASSERT_EQ(create(R"({"name": "owner", "scopes": ["admin"]})").status, 200);
  EXPECT_EQ(late.send_raw(terms).finish().status, 401);
}

TEST_F(Admin, UsageShowsAKeyOnlyWhatIsItsOwn) {
  start(
      {.a = priced,
       .b = priced,
       .top = team_keys +
              "users: {\"*\": {limits: {monthly_usd: 100}}}\nworkspaces: {\"*\": {limits: {daily_usd: 9}}}"});
  a.always(answers("Hi", 1000, 100));
  b.always(answers("Hi", 2000, 0));
  ASSERT_EQ(post(plain_request(), as_api).status, 200);
  ASSERT_EQ(post(plain_request("b"), as_web).status, 200);
  const HeaderLines nosy{as_web[0], "X-Workspace: billing", "X-Forwarded-User: backend"};

  const Parsed own = get("/v1/usage", as_api).json();
  EXPECT_EQ(own["this_month"]["cost_usd"].raw(), "0.0045");
  EXPECT_EQ(column(own["budgets"], "scope"), (Strings{"key:api", "user:backend", "workspace:billing"}));
  EXPECT_EQ(column(own["budgets"], "left"), (Strings{"4.9955", "99.9955", "8.9955"}));
  const Parsed other = get("/v1/usage", nosy).json();
  EXPECT_EQ(other["today"]["cost_usd"].raw(), "0.006");
  EXPECT_EQ(column(other["budgets"], "scope"), (Strings{"user:frontend", "workspace:default@frontend"}));
  EXPECT_EQ(get("/v1/usage").status, 401);
}

TEST_F(Admin, BudgetsCountGrantsAndReservations) {
  start({.a = priced, .b = priced, .top = "users: {}\nworkspaces: {api: {limits: {daily_usd: 1}}}"});
  ASSERT_EQ(sluice({"budget", "grant", "workspace:api", "2"}).status, 0);
  a.next(answers("Hi", 1000, 100)).next(stalls(text_event("Hel")));
  ASSERT_EQ(post(plain_request(), {"X-Workspace: api"}).status, 200);
  const auto streaming = open(stream_request(), {"X-Workspace: api"});
  ASSERT_TRUE(streaming->sees("Hel"));

  const Parsed served = read("budgets");
  const Parsed printed(sluice({"budget", "list", "--format", "json"}).out);
  EXPECT_EQ(column(served["budgets"], "limit"), Strings{"3"});
  EXPECT_GT(served["budgets"].first()["reserved"].number(), 0);
  for (const char* figure : {"scope", "spent", "reserved", "left"})
    EXPECT_EQ(column(served["budgets"], figure), column(printed["budgets"], figure));
}

TEST_F(Admin, LiveShowsWhoUsesAModelAndWhatOthersWaitFor) {
  start({.a = "fallback: [], limits: {concurrency: 1, rate: 10/h}", .defaults = "hold_headers: 0"});
  b.next(replies(429, "", {"Retry-After: 600"}));
  ASSERT_EQ(post(plain_request("b")).status, 429);
  ASSERT_EQ(post(plain_request(), {"X-Workspace: docs"}).status, 200);
  a.next(stalls(text_event("Hel")));
  const auto running = open(stream_request(), {"X-Workspace: api"});
  ASSERT_TRUE(running->sees("Hel"));
  auto waiting = open(stream_request(), {"X-Workspace: web"});
  ASSERT_EQ(waiting->head().status, 200);
  read("requests");  // stores those that have ended

  const Parsed live = read("live");
  EXPECT_EQ(column(live["requests"], "phase"), (Strings{"answering", "queued"}));
  EXPECT_EQ(live["requests"].last()["waiting_for"].text(), "model:a has a concurrency of 1");
  EXPECT_EQ(column(live["models"], "state"), (Strings{"ready", "resting"}));
  const wire::Json model = live["models"].first();
  EXPECT_EQ(column(model["limits"], "left"), (Strings{"8", "0"}));
  EXPECT_EQ(column(model["workspaces"], "name"), (Strings{"api", "web", "docs"}));
  EXPECT_EQ(column(model["workspaces"], "running"), (Strings{"1", "0", "0"}));
  EXPECT_EQ(column(model["workspaces"], "waiting"), (Strings{"0", "1", "0"}));
  EXPECT_EQ(column(model["workspaces"], "recent_tokens"), (Strings{"0", "0", "15"}));
  waiting.reset();
  EXPECT_TRUE(daemon->logs("client_closed"));
}

TEST_F(Admin, ARequestOpensToItsAttemptsAndWhyItTookItsRoute) {
  const std::string review = R"(routes:
  - {name: plans, match: {task: plan}}
  - {name: review, match: {persona: "roo-*", header: {x-team: "qa*"}}})";
  start({.top = review});
  a.next(replies(529));
  const Message answer =
      post(plain_request(), {"X-Persona: roo-code", "X-Team: qa-1", R"(X-Workspace: "<b>\)"});
  ASSERT_EQ(post(plain_request()).status, 200);

  const std::string target = "requests?request=" + answer.header("x-request-id");
  const Parsed found = read(target);
  EXPECT_EQ(column(found["requests"], "workspace"), Strings{R"("<b>\)"});
  const wire::Json request = found["requests"].first();
  EXPECT_EQ(column(request["attempts"], "outcome"), (Strings{"HTTP 529 server_error", "ok"}));
  EXPECT_EQ(request["cost_usd"].raw(), "null");
  EXPECT_EQ(column(request["why"]["conditions"], "fact"), (Strings{"persona", "header x-team"}));
  EXPECT_EQ(request["why"]["conditions"].last()["patterns"].raw(), "[]");
  EXPECT_TRUE(has(request["why"]["steps"].raw(), "route plans does not match: another task"));
  EXPECT_EQ(request["why"]["chain"].raw(), R"(["a","b"])");

  ASSERT_TRUE(reload(Extra{}));
  EXPECT_TRUE(read(target)["requests"].first()["why"]["is_current"].is_false());
}

TEST_F(Admin, ModelInfoHasWhatClineAndRooRead) {
  start({.a = priced + ", context_window: 200000, max_output_tokens: 64000, upstream_model: vendor/big",
         .b = "price: {input: 0.28, output: 20}, context_window: 128000",
         .top =
             team_keys +
             "routes: [{match: {model: auto, task: plan}, chain: [a]}, {match: {model: auto}, chain: [b]}]"});
  const Parsed info = get("/v1/model/info", {"x-litellm-api-key: api-key-0123456789"}).json();
  ASSERT_EQ(column(info["data"], "model_name"), (Strings{"auto", "a", "b"}));
  const wire::Json big = *std::next(info["data"].begin());
  EXPECT_EQ(big["litellm_params"]["model"].text(), "vendor/big");
  EXPECT_EQ(big["model_info"]["max_input_tokens"].integer(), 200'000);
  EXPECT_EQ(big["model_info"]["max_output_tokens"].integer(), 64'000);
  EXPECT_EQ(big["model_info"]["input_cost_per_token"].number(), 3e-6);
  EXPECT_EQ(big["model_info"]["cache_read_input_token_cost"].number(), 3e-7);
  const wire::Json routed = info["data"].first()["model_info"];
  EXPECT_EQ(routed["max_input_tokens"].integer(), 128'000);
  EXPECT_EQ(routed["output_cost_per_token"].number(), 2e-5);

  EXPECT_EQ(column(get("/model/info", as_web).json()["data"], "model_name"), Strings{"b"});
  EXPECT_EQ(get("/v1/model/info").status, 401);
}

}  // namespace
}  // namespace sluice::test
