#include <csignal>

#include "company_test.hpp"
#include "sluice/core/base64.hpp"
#include "support/issuer.hpp"

namespace sluice::test {
namespace {

using nlohmann::json;

json person(std::string_view name, const Strings& groups = {}) {
  return {{"sub", fmt::format("id-of-{}", name)}, {"preferred_username", name}, {"groups", groups}};
}

class SignOn : public CompanyTest {
 protected:
  Extra config(std::string_view more_settings = "", std::string_view top = "") const {
    return priced(fmt::format(
        R"(sign_on: {{issuer: "{0}", client_id: sluice, client_secret: {1}, admins: [platform], {2}}}
tokens:
  - {{name: ci, issuer: "{0}", audience: sluice, require: {{owner_id: "42", ref: "refs/heads/*"}},
     user_claim: repository, team: robots, limits: {{daily_usd: 5}}}}
teams: {{payments: {{limits: {{daily_usd: 2}}}}, web: {{members: [cat], groups: [guid-1]}}}}
{3})",
        issuer.url(), Issuer::client_secret, more_settings, top));
  }

  std::string session(const json& claims) { return session_of(sign_in(port, issuer, claims)); }

  std::string own_key(const std::string& cookie, std::string_view name = "laptop") const {
    const Message made = post(json{{"name", name}}.dump(), {cookie}, "/me/keys");
    EXPECT_EQ(made.status, 200) << made.body;
    return bearer(made.json()["key"].text());
  }

  std::string ci_token(const json& changes = json::object(), const json& header = json::object()) {
    json claims{{"owner_id", 42}, {"ref", "refs/heads/main"}, {"repository", "acme/api"}};
    claims.update(changes);
    return issuer.token(claims, header);
  }

  void expect_refusal(const Message& response, std::string_view cause, int status = 401) {
    EXPECT_EQ(response.status, status) << cause;
    EXPECT_TRUE(has(log_of(response)["cause"].text(), cause));
    EXPECT_EQ(cookie_in(response, "sluice_session"), "");
  }

  Issuer issuer;
};

TEST_F(SignOn, APersonMakesAKeySeesOnlyTheirOwnAndIsOffBoardedByOneCommand) {
  start(config());
  const std::string ann = session(person("ann", {"everyone", "payments"}));
  const std::string bob = session(person("bob", {"guid-1"}));
  const std::string anns_key = own_key(ann);
  EXPECT_EQ(statuses(3, {anns_key}), "200 200 402");
  EXPECT_EQ(statuses(1, {own_key(bob)}), "200");

  EXPECT_EQ(get("/me/spend", {bob}).json()["this_month"]["cost_usd"].raw(), "1");
  EXPECT_EQ(lines_of(get("/me/keys", {bob}).json()["keys"], {"name", "scopes"}),
            Strings{R"(bob/laptop ["inference"])"});
  EXPECT_EQ(rows_of({"report", "--by", "team", "--user", "bob"}, {"team"}), Strings{"web"});
  for (const char* path :
       {"/me/spend", "/me/spend?user=ann", "/me/report?by=user,key,team", "/me/report?by=user&user=ann",
        "/me/requests", "/me/requests?user=ann", "/me/budgets", "/me/keys", "/me/overview"}) {
    const Message reading = get(path, {bob});
    EXPECT_EQ(reading.status, 200) << path;
    EXPECT_FALSE(has(reading.body, "ann") || has(reading.body, "payments")) << path << reading.body;
  }
  EXPECT_EQ(post(R"({"name":"ann/laptop"})", {bob}, "/me/keys/revoke").status, 400);

  EXPECT_EQ(sluice({"keys", "revoke", "--user", "Ann"}).status, 1);
  ASSERT_EQ(sluice({"keys", "revoke", "--user", "ann"}).status, 0);
  EXPECT_EQ(spend({anns_key}).status, 401);
  EXPECT_EQ(get("/me/keys", {ann}).status, 401);
  expect_refusal(sign_in(port, issuer, person("ann")), "ann is barred", 403);
  json renamed = person("ann");
  renamed["preferred_username"] = "someone-else";
  expect_refusal(sign_in(port, issuer, renamed), "ann is barred", 403);

  ASSERT_EQ(sluice({"keys", "allow", "--user", "ann"}).status, 0);
  EXPECT_EQ(get("/me/keys", {ann}).status, 401);
  const json namesake{{"sub", "another"}, {"preferred_username", "ann"}};
  expect_refusal(sign_in(port, issuer, namesake), "belongs to another account", 403);
  EXPECT_EQ(get("/me/keys", {session(person("ann"))}).status, 200);
  EXPECT_TRUE(has(sluice({"keys", "allow", "--user", "ann"}).out, "was not barred"));
  EXPECT_EQ(get("/me/keys", {session(namesake)}).status, 200);
  EXPECT_EQ(rows_of({"audit"}, {"actor", "action"}).at(0), "user:ann user.sign_in");
}

TEST_F(SignOn, EveryIssuedKeyFollowsAllTheGroupsOfItsUsersLastSignIn) {
  start(config("", "restrictions: [{name: r, match: {team: web}, providers: []}]"));
  const Strings keys{own_key(session(person("ann", {"payments"}))),
                     new_key({"create", "issued", "--user", "ann"})};
  const auto expect_of_keys = [&](std::string_view team, int status) {
    for (const std::string& key : keys) {
      EXPECT_EQ(get("/v1/usage", {key}).json()["team"].text(), team);
      EXPECT_EQ(spend({key}).status, status);
    }
  };
  expect_of_keys("payments", 200);
  session(person("ann", {"payments", "guid-1"}));
  expect_of_keys("payments", 403);
  session(person("ann", {"guid-1"}));
  restart(SIGKILL);
  expect_of_keys("web", 403);
  expect_refusal(sign_in(port, issuer, {{"sub", "x"}, {"_claim_names", {{"groups", "src1"}}}}), "more groups",
                 403);
}

TEST_F(SignOn, AnUnverifiedAddressMeetsNoRequirement) {
  start(config(R"(require: {email: "*@acme.example"})"));
  json claims{{"sub", "1"}, {"email", "ann@acme.example"}, {"email_verified", false}};
  expect_refusal(sign_in(port, issuer, claims), "claim email", 403);
  claims["email_verified"] = true;
  EXPECT_EQ(sign_in(port, issuer, claims).status, 302);
}

TEST_F(SignOn, CheckNamesSettingsThatBindLessThanTheySeemTo) {
  const auto entry = [](std::string_view require) {
    return fmt::format(R"(tokens: [{{issuer: "https://ci.example", audience: sluice, require: {{{}}}}}])",
                       require);
  };
  const std::string sign_on = R"(sign_on: {issuer: "https://id.example", client_id: s, )";
  for (const auto& [top, advice] : std::vector<std::pair<std::string, std::string>>{
           {entry("ref: refs/heads/main"), "any customer"},
           {entry(R"(sub: "repo:*")"), "any customer"},
           {sign_on + "admin_users: [boss]}", "choose their own"},
           {sign_on + R"(url: "https://s.example/auth/callback"})", "the address at which"},
           {R"(teams: {pay: {members: "ann, bob"}})", "write a list"},
           {"teams: {pay: {}}\nrestrictions: [{name: r, match: {team: pya}, providers: []}]",
            "may bind nobody"}})
    EXPECT_TRUE(has(check(top).log, advice));
  EXPECT_FALSE(has(check(entry(R"(sub: "repo:acme/*")")).log, "any customer"));
}

TEST_F(SignOn, AnOwnKeyExpiresAndTakesNoOtherTerms) {
  start(config("key_lifetime: 7d"));
  const HeaderLines cat{session(person("cat", {"payments"}))};
  for (const char* body :
       {R"({"name":"k","scopes":["admin"]})", R"({"name":"k","user":"ann"})", R"({"name":"k","team":"x"})",
        R"({"name":"k","workspace":"x"})", R"({"name":"k","expires":"8d"})", R"({"name":""})"})
    EXPECT_EQ(post(body, cat, "/me/keys").status, 400) << body;

  const Parsed usage = get("/v1/usage", {own_key(cat[0])}).json();
  EXPECT_EQ(usage["team"].text(), "web");
  EXPECT_TRUE(usage["expires"].is_string());
  for (int i = 1; i < 20; ++i) own_key(cat[0], std::to_string(i));
  EXPECT_TRUE(has(post(R"({"name":"k"})", cat, "/me/keys").body, "Revoke one first"));
}

TEST_F(SignOn, EveryRouteAgainstEveryRole) {
  start(config());
  const std::vector<HeaderLines> roles{{},
                                       {new_key({"create", "agent"})},
                                       {new_key({"create", "tools", "--scopes", "mcp"})},
                                       {new_key({"create", "boss", "--scopes", "admin"})},
                                       {bearer(ci_token())},
                                       {session(person("ann"))},
                                       {session(person("root", {"/platform"}))}};
  // For each role in turn: "y" if it gets in, else the last digit of its 401 or 403.
  const std::vector<std::pair<std::string_view, Strings>> routes{
      {"yyyyyyy", {"GET /healthz", "GET /readyz", "GET /", "GET /dashboard/access.json", "GET /auth/login"}},
      {"1y33y11",
       {"POST /v1/chat/completions", "POST /v1/completions", "POST /v1/embeddings", "POST /v1/messages",
        "POST /v1/messages/count_tokens", "POST /v1/responses", "GET /v1/models", "GET /v1/models/a",
        "GET /v1/model/info", "POST /v1beta/models/a:generateContent", "POST /v1beta/models/a:countTokens",
        "GET /v1beta/models", "GET /v1/offer", "GET /v1/runs/ID", "POST /run/ID/v1/messages"}},
      {"13y3311", {"POST /mcp", "GET /v1/mcp/tools", "POST /v1/mcp/invoke"}},
      {"1yyyy11", {"GET /v1/usage", "GET /v1/status"}},
      {"133y311", {"GET /metrics"}},
      {"133y33y",
       {"GET /admin/overview", "GET /admin/spend", "GET /admin/report", "GET /admin/budgets",
        "GET /admin/live", "GET /admin/cluster", "GET /admin/requests", "GET /admin/keys", "GET /admin/audit",
        "GET /admin/warming", "GET /admin/conversations", "GET /admin/conversations/ID", "POST /admin/keys",
        "POST /admin/keys/revoke", "POST /admin/keys/rotate", "POST /admin/keys/allow", "GET /v1/admin/keys",
        "GET /run/ID/admin/keys"}},
      {"11111yy",
       {"GET /me/overview", "GET /me/spend", "GET /me/report", "GET /me/budgets", "GET /me/requests",
        "GET /me/conversations", "GET /me/conversations/ID", "GET /me/keys", "POST /me/keys",
        "POST /me/keys/revoke"}}};

  std::string all_routes;
  for (const auto& [expected, group] : routes) {
    for (const std::string& route : group) {
      const auto words = split_list(route, ' ');
      std::string seen;
      for (const HeaderLines& role : roles) {
        const int status =
            Client(port).send(words[0], words[1], words[0] == "POST" ? "{}" : "", role).finish().status;
        EXPECT_TRUE(status < 404) << route << ' ' << status;
        seen += status == 401 ? '1' : status == 403 ? '3' : 'y';
      }
      EXPECT_EQ(seen, expected) << route;
      all_routes += route + ',';
    }
  }
  // The gateway lists its readings, so a new one cannot be left out here.
  for (const char* unknown : {"/admin/none", "/me/none"}) {
    const std::string listed = get(unknown, roles.back()).json()["error"]["message"].text();
    for (std::string_view path : split_list(std::string_view(listed).substr(listed.find("JSON at ") + 8))) {
      if (path.ends_with('.')) path.remove_suffix(1);
      EXPECT_TRUE(has(all_routes, fmt::format("GET {},", path)));
    }
  }
}

TEST_F(SignOn, EachFaultOfTheFlowGetsA401ThatNamesIt) {
  start(config("require: {hd: acme.example}"));
  json ann = person("ann");
  ann["hd"] = "acme.example";
  const auto with = [&](const json& changes) {
    json claims = ann;
    claims.update(changes);
    return sign_in(port, issuer, claims);
  };
  expect_refusal(with({{"iss", "https://other.example"}}), "wrong issuer");
  expect_refusal(with({{"aud", "other"}}), "wrong audience");
  expect_refusal(with({{"aud", {"sluice", "other"}}, {"azp", "other"}}), "wrong audience");
  expect_refusal(with({{"aud", {"sluice", "other"}}}), "wrong audience");
  expect_refusal(with({{"exp", 1000}}), "expired");
  expect_refusal(with({{"nonce", "another"}}), "wrong nonce");
  expect_refusal(with({{"hd", "ACME.example"}}), "claim hd", 403);

  const Message begun = get("/auth/login");
  const HeaderLines flow{"Cookie: " + cookie_in(begun, "sluice_sign_in")};
  const std::string callback = issuer.authorize(begun.header("location"), ann);
  expect_refusal(get(callback + "x", flow), "the state is wrong");
  expect_refusal(get(callback), "no sign-in of this browser");
  expect_refusal(get(callback, {"Cookie: " + cookie_in(get("/auth/login"), "sluice_sign_in")}),
                 "the state is wrong");
  expect_refusal(get(callback + "&error=access_denied&error_description=Not+assigned", flow),
                 "access_denied: Not assigned");
  EXPECT_EQ(get(callback, flow).status, 302);
  const Message again = get(callback, {flow[0], "Accept: text/html"});
  expect_refusal(again, "already used");
  EXPECT_TRUE(again.body.starts_with("The sign-in failed"));

  expect_refusal(with({{"sub", "an-impostor"}}), "belongs to another account", 403);
  EXPECT_FALSE(has(daemon->log(), Issuer::client_secret));
}

TEST_F(SignOn, ClaimsMayComeFromUserinfoAndAnUnverifiedAddressNamesNobody) {
  start(config("teams_claim: realm.roles"));
  const auto overview = [&](const json& claims, const json& userinfo) {
    return get("/me/overview", {session_of(sign_in(port, issuer, claims, userinfo))}).json()["user"].text();
  };
  EXPECT_EQ(overview({{"sub", "1"}}, {{"email", "ann@acme.example"}}), "ann@acme.example");
  EXPECT_EQ(overview({{"sub", "2"}}, {{"email", "boss@acme.example"}, {"email_verified", false}}), "2");
  const Message admin = sign_in(port, issuer, {{"sub", "3"}}, {{"realm", {{"roles", {"platform"}}}}});
  EXPECT_EQ(get("/admin/keys", {session_of(admin)}).status, 200);
  expect_refusal(sign_in(port, issuer, {{"sub", "4"}}, {{"sub", "3"}}), "another subject");
}

TEST_F(SignOn, ACookieCannotBeReadForgedOrUsedByAForeignPage) {
  start(config());
  const Message signed_in = sign_in(port, issuer, person("root", {"platform"}));
  EXPECT_EQ(occurrences(signed_in.headers.lines(), "; HttpOnly; SameSite=Lax\r\n"), 2);
  const std::string root = session_of(signed_in);
  for (const char* foreign : {"Origin: https://evil.example", "Origin: null", "Sec-Fetch-Site: same-site"}) {
    for (const char* path : {"/admin/keys", "/me/keys", "/auth/logout"})
      EXPECT_EQ(post(R"({"name":"k"})", {root, foreign}, path).status, 403) << foreign << path;
  }
  EXPECT_EQ(post(R"({"name":"k"})", {root, "Content-Type: text/plain"}, "/me/keys").status, 400);
  EXPECT_EQ(get("/auth/logout", {root}).status, 405);

  const std::string ann = session(person("ann"));
  const std::string promoted =
      to_base64url(R"({"user":"ann","admin_groups":["platform"],"began":9000000000000})");
  EXPECT_EQ(get("/admin/keys", {"Cookie: sluice_session=" + promoted + ann.substr(ann.rfind('.'))}).status,
            401);

  restart(SIGTERM);
  EXPECT_EQ(get("/admin/keys", {root}).status, 200);
  Extra without_admins = config();
  replace_all(without_admins.top, "[platform]", "[others]");
  ASSERT_TRUE(reload(without_admins));
  EXPECT_EQ(get("/admin/keys", {root}).status, 403);
  EXPECT_EQ(post("", {root}, "/auth/logout").status, 204);
  EXPECT_EQ(get("/me/keys", {root}).status, 401);

  ASSERT_TRUE(reload(config("url: \"https://sluice.example/\"")));
  const Message secure = get("/auth/login");
  EXPECT_TRUE(secure.header("set-cookie").starts_with("__Host-") &&
              secure.header("set-cookie").ends_with("; Secure"));
  EXPECT_TRUE(has(secure.header("location"), "redirect_uri=https%3A%2F%2Fsluice.example%2Fauth%2Fcallback"));
}

TEST_F(SignOn, ATokenStandsForAKeyAndEachFaultIsNamed) {
  issuer.rotate("RS256");
  start(config());
  EXPECT_EQ(spend({bearer(ci_token())}).status, 200);
  EXPECT_EQ(spend({"x-api-key: " + ci_token({{"aud", {"other", "sluice"}}})}).status, 200);
  EXPECT_EQ(rows_of({"report", "--by", "key,user,team"}, {"key", "user", "team", "cost_usd"}),
            Strings{"ci acme/api robots 2"});

  const auto refuses = [&](const std::string& token, std::string_view cause) {
    expect_refusal(spend({bearer(token)}), cause);
  };
  const std::string good = ci_token();
  const std::string other = ci_token({{"owner_id", 7}});
  refuses(ci_token({{"iss", issuer.url() + "/"}}), "wrong issuer");
  refuses(ci_token({{"aud", "other"}}), "wrong audience");
  refuses(ci_token({{"exp", 1000}}), "expired");
  refuses(ci_token({{"exp", nullptr}}), "does not say when it expires");
  refuses(ci_token({{"nbf", 99'999'999'999}}), "not valid yet");
  refuses(ci_token({{"ref", "refs/pull/1/merge"}}), "claim ref");
  refuses(ci_token({{"repository", nullptr}}), "lacks the claim repository");
  refuses(other, "claim owner_id");
  refuses(good.substr(0, good.rfind('.')) + other.substr(other.rfind('.')), "wrong signature");
  refuses(good.substr(0, good.rfind('.') + 1), "wrong signature");
  for (const char* algorithm : {"none", "HS256"})
    refuses(ci_token(json::object(), {{"alg", algorithm}}), "algorithm");
  refuses(ci_token(json::object(), {{"alg", "ES256"}}), "wrong signature");
  refuses(ci_token(json::object(), {{"crit", {"x"}}}), "critical");
  EXPECT_FALSE(has(daemon->log(), good.substr(good.rfind('.'))));

  ASSERT_EQ(sluice({"keys", "revoke", "--user", "acme/api"}).status, 0);
  EXPECT_EQ(spend({bearer(good)}).status, 401);
}

TEST_F(SignOn, KeysAreCachedFollowARotationAndOutlastAnOutage) {
  start(config());
  const std::string key = own_key(session(person("ann")));
  const std::string before = bearer(ci_token());
  const auto status_for = [&](const std::string& header) { return get("/v1/models", {header}).status; };
  EXPECT_EQ(status_for(before), 200);
  EXPECT_EQ(issuer.key_fetches(), 1);

  issuer.rotate("ES256");
  const std::string after = bearer(ci_token());
  EXPECT_EQ(status_for(after), 200);
  EXPECT_EQ(status_for(before), 401);
  for (int i = 0; i < 30; ++i)
    EXPECT_EQ(status_for(bearer(ci_token(json::object(), {{"kid", std::to_string(i)}}))), 401);
  EXPECT_LE(issuer.key_fetches(), 5);

  issuer.set_away(true);
  ASSERT_TRUE(reload());
  EXPECT_EQ(status_for(after), 200);
  restart(SIGTERM);
  EXPECT_EQ(spend({key}).status, 200);
  expect_refusal(get("/v1/models", {after}), "keys cannot be read", 503);
  expect_refusal(get("/auth/login"), "issuer cannot be used", 503);
  issuer.set_away(false);
  EXPECT_TRUE(daemon->logs("being read again"));
  EXPECT_EQ(status_for(after), 200);
}

TEST_F(SignOn, AnEntryThatPinsNoClaimOrHasNoTlsIsAConfigError) {
  for (const char* require : {"", ", require: {}", ", require: {aud: sluice}", R"(, require: {sub: "*"})"}) {
    const Finished checked =
        check(fmt::format(R"(tokens: [{{issuer: "https://ci.example", audience: sluice{}}}])", require));
    EXPECT_EQ(checked.status, 2);
    EXPECT_TRUE(has(checked.log, "sluice.yaml:3"));
    EXPECT_TRUE(has(checked.log, "pins no claim"));
  }
  EXPECT_TRUE(has(check(R"(sign_on: {issuer: "http://id.example", client_id: s})").log,
                  "begin the URL with https://"));
  EXPECT_TRUE(has(check(R"(sign_on: {issuer: "https://accounts.google.com", client_id: s})").log, "hd"));
  EXPECT_EQ(check("listen: 0.0.0.0:1\nsign_on: {issuer: \"https://id.example\", client_id: s}").status, 0);
}

}  // namespace
}  // namespace sluice::test
