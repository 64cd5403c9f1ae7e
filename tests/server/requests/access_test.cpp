#include "support/certificate.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

using Access = GatewayTest;

const std::string keys = R"(keys:
  - {name: ci, key: ci-secret, user: robot, workspace: nightly, models: [a]}
  - {name: ann, key: ann-secret}
  - {name: proxy, key: proxy-secret, trust_user_header: true}
  - {name: ops, key: ops-secret, scopes: [admin]})";

TEST_F(Access, AKeyComesInEitherHeaderAndSaysWhoIsCalling) {
  start({.top = keys});
  const auto caller = [&](const std::string& key_header) {
    const Parsed line =
        log_of(post(plain_request(), {key_header, "X-Forwarded-User: bo", "X-Workspace: web"}));
    return line["user"].text() + '/' + line["workspace"].text();
  };
  EXPECT_EQ(caller("Authorization: bearer   ci-secret "), "robot/nightly");
  EXPECT_EQ(caller("x-api-key: ann-secret"), "ann/web");
  EXPECT_EQ(caller("x-api-key: proxy-secret"), "bo/web");
  EXPECT_FALSE(has(daemon->log(), "-secret"));
}

TEST_F(Access, AWrongKeyIsA401ThatSaysWhoseItIs) {
  start({.top = keys});
  const Message wrong = post(plain_request(), {"Authorization: Bearer ann-secre"});
  EXPECT_EQ(wrong.status, 401);
  EXPECT_EQ(wrong.error_code(), "invalid_api_key");
  EXPECT_TRUE(has(wrong.body, "the client's key"));
  EXPECT_TRUE(has(post(plain_request(), {}, "/v1/chat/completions?api_key=ann-secret").body, "query string"));
  EXPECT_EQ(get("/v1/models").status, 401);
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_EQ(a.count(), 0U);
}

TEST_F(Access, AKeysModelsAndScopesBindItButItsFallbacksServe) {
  start({.a = "context_window: 9000, price: {input: 0.3, output: 2.5}", .top = keys});
  const HeaderLines ci{"x-api-key: ci-secret"};
  EXPECT_EQ(post(plain_request("b"), ci).error_code(), "forbidden");
  EXPECT_EQ(post(plain_request(), {ci[0], "X-Failover-Chain: a, b"}).status, 403);
  EXPECT_EQ(post(plain_request(), {"x-api-key: ops-secret"}).status, 403);
  a.next(replies(500));
  EXPECT_EQ(post(plain_request(), ci).header("x-sluice-model"), "b");

  const Parsed listed = get("/v1/models", ci).json();
  EXPECT_EQ(listed["data"].last()["id"].text(), "a");
  EXPECT_EQ(listed["data"].last()["context_window"].integer(), 9000);
  EXPECT_EQ(get("/v1/models/a", ci).json()["price"]["output"].number(), 2.5);
  EXPECT_EQ(get("/v1/models/b", ci).status, 404);
}

TEST_F(Access, ATunnelsHostNeedsAKey) {
  start();
  EXPECT_EQ(post(plain_request(), {"Host: demo.tunnel.example", "Authorization: Bearer anything"}).status,
            403);
  const std::string key(trim(sluice({"keys", "create", "remote"}).out));
  EXPECT_EQ(post(plain_request(), {"Host: demo.tunnel.example", "Authorization: Bearer " + key}).status, 200);
}

TEST_F(Access, ABrowserOnAForeignPageReachesNoProvider) {
  start({.top = "allowed_origins: [\"https://app.example\"]"});
  for (const char* header :
       {"Origin: https://evil.example", "Origin: null", "Origin: https://app.example.evil.example",
        "Origin: http://127.0.0.1:1", "Host: localhost.evil.example", "Host: 127.0.0.1.evil.example:80"}) {
    const Message response = post(plain_request(), {header});
    EXPECT_EQ(response.status, 403) << header;
    EXPECT_EQ(response.header("access-control-allow-origin"), "");
  }
  EXPECT_EQ(Client(port).send("OPTIONS", chat_path, "", {"Origin: https://evil.example"}).finish().status,
            403);
  EXPECT_EQ(post(plain_request(), {"Content-Type: text/plain"}).status, 400);
  EXPECT_EQ(a.count(), 0U);

  const Message preflight =
      Client(port).send("OPTIONS", chat_path, "", {"Origin: https://app.example"}).finish();
  EXPECT_EQ(preflight.header("access-control-allow-origin"), "https://app.example");
  for (const char* header : {"Origin: https://app.example", "Host: localhost:8787", "Host: [::1]:8787"}) {
    EXPECT_EQ(post(plain_request(), {header}).status, 200) << header;
  }
}

struct TlsProvider {
  TlsProvider(const char* name, long expires_in) : certificate(name, expires_in) {}

  std::string setting(bool trusted) const {
    return "base_url: \"https://localhost:" + std::to_string(provider.port()) + '"' +
           (trusted ? ", ca_file: " + certificate.file() : "");
  }

  Certificate certificate;
  Provider provider{certificate.context()};
};

TEST_F(Access, ATrustedCertificateServesLargeRequestsOnAPooledConnection) {
  TlsProvider tls("localhost", 3600);
  tls.provider.always(
      [](ProviderCall& call) { answers(call.connection().server_name() + std::string(100'000, '.'))(call); });
  start({.provider_a = tls.setting(true)});
  const std::string request = stream_request("a", R"(,"user":")" + std::string(5'000'000, 'x') + '"');
  Client client(port);
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_TRUE(client.send("POST", chat_path, request).finish().body ==
                whole_stream("localhost" + std::string(100'000, '.')));
  }
  EXPECT_TRUE(tls.provider.requests().at(1).body == request);
  EXPECT_EQ(tls.provider.connections(), 1U);
}

TEST_F(Access, APooledConnectionOutlastsAReloadUnlessTheTrustChanges) {
  TlsProvider tls("localhost", 3600);
  const Certificate other("localhost");
  const std::string ca_file = folder.write("ca.pem", read_file(tls.certificate.file()));
  start({.a = "fallback: []",
         .provider_a = tls.setting(false) + ", ca_file: " + ca_file,
         .defaults = "retries: 0"});
  Client client(port);  // each loop has its own pool, and one connection stays on one loop
  const auto ask = [&] { return client.send("POST", chat_path, stream_request("a")).finish(); };
  EXPECT_EQ(ask().status, 200);
  ASSERT_TRUE(reload());
  EXPECT_EQ(ask().status, 200);
  EXPECT_EQ(tls.provider.connections(), 1U);

  folder.write("ca.pem", read_file(other.file()));
  ASSERT_TRUE(reload());
  EXPECT_TRUE(has(ask().body, "providers.pa.ca_file"));
  EXPECT_EQ(tls.provider.count(), 2U);
}

TEST_F(Access, ABadCertificateIsRefusedWithItsReasonAndTheFix) {
  struct Case {
    const char* name;
    long expires_in;
    bool trusted;
    const char* reason;
  };
  for (const Case& bad :
       {Case{"localhost", 3600, false, "self-signed"}, Case{"other.example", 3600, true, "hostname mismatch"},
        Case{"localhost", -3600, true, "expired"}}) {
    TlsProvider tls(bad.name, bad.expires_in);
    start({.a = "fallback: []", .provider_a = tls.setting(bad.trusted), .defaults = "retries: 0"});
    const Message response = post(plain_request());
    EXPECT_EQ(response.status, 502);
    EXPECT_TRUE(has(response.body, bad.reason));
    EXPECT_TRUE(has(response.body, "providers.pa.ca_file"));
    EXPECT_EQ(tls.provider.count(), 0U);
  }
}

}  // namespace
}  // namespace sluice::test
