#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>

#include "scenario.hpp"
#include "support/dialects.hpp"
#include "support/gateway_test.hpp"
#include "support/issuer.hpp"

// Features in combination, through the real daemon. The seed fixes the configs, the requests and the
// providers' behaviour, but not their timing. The fixture's teardown also compares each budget with the
// ledger.
namespace sluice::test {
namespace {

constexpr int requests = 60;
constexpr int clients = 4;
constexpr int reloads = 2;

class Combination : public GatewayTest, public testing::WithParamInterface<unsigned> {
 protected:
  void serve(Provider& provider, std::size_t index) {
    provider.always([this, index](ProviderCall& call) {
      if (call.request.json()["max_tokens"].integer() == 1) {
        answers("", 2000, 1)(call);
        return;
      }
      const std::size_t number = DrawnRequest::number_in(call.request);
      std::unique_lock lock(mutex);
      const std::size_t earlier_calls = calls[{index, number}]++;
      lock.unlock();
      drawn.at(number).script(index, earlier_calls)(call);
    });
  }

  void send(const DrawnRequest& request) {
    const Post sent = request.post();
    SCOPED_TRACE(sent.body);
    std::string key(request.number % 4 == 3 && !request.hangs_up ? revocable_key : request.key);
    if (request.number % 8 == 2) key = issuer.token({{"sub", "job"}});
    const auto client = open(sent.body, {"X-Workspace: api", "X-Api-Key: " + key}, sent.path);
    if (request.hangs_up) {
      client->head();
      return;
    }
    const Message response = client->finish();
    ASSERT_TRUE(response.complete);
    if (response.status != 200) {
      EXPECT_NE(response.status, 500);
      if (contains(response.body, "was revoked or replaced")) ++sent_after_revocation;
      EXPECT_TRUE(response.json()["error"].is_object()) << response.body;
      return;
    }
    if (!response.header("x-sluice-restrictions").empty()) {
      EXPECT_TRUE(request.has_secret);
    }
    if (!response.header("x-sluice-restrictions").empty() && response.headers.has("x-sluice-provider")) {
      EXPECT_EQ(response.header("x-sluice-provider"), "pb");
    }
    // An answer is one attempt's from start to end, or it says that it broke.
    const Seen seen = read_answer(request.dialect, response.body);
    if (seen.finish == "error") return;
    EXPECT_EQ(seen.text, request.answer_text());
    ++answered;
    answered_tokens += seen.output_tokens;
  }

  // A request that has ended has left no slot taken and no live entry.
  bool becomes_idle() const {
    const HeaderLines admin{"X-Api-Key: " + std::string(first_key)};
    for (const TimePoint deadline = Clock::now() + patience; Clock::now() < deadline;) {
      const std::string metrics = get("/metrics", admin).body;
      if (contains(metrics, "\nsluice_open_requests 0\n") && contains(metrics, "\nsluice_warm_prompts 0\n"))
        return get("/admin/live", admin).json()["total"].integer() == 0;
    }
    return false;
  }

  // Returns how many requests the conversations hold. Each answer from further down its chain must say why.
  std::int64_t check_conversations(const wire::Json& total) const {
    const HeaderLines admin{"X-Api-Key: " + std::string(first_key)};
    const Parsed list = get("/admin/conversations", admin).json();
    EXPECT_EQ(list["cost_usd"].raw(), total["cost_usd"].raw());
    std::int64_t rows = 0;
    for (const wire::Json listed : list["rows"]) {
      const std::string target =
          "/admin/conversations/" + listed["agent"].text() + "?user=" + listed["user"].text();
      for (const Parsed story = get(target, admin).json(); const wire::Json row : story["rows"]) {
        ++rows;
        if (row["status"].integer() != 200 || row["chain"].empty() ||
            row["chain"].first().is(row["model"].text()))
          continue;
        EXPECT_FALSE(row["passed_over"].empty()) << row.raw();
      }
    }
    EXPECT_EQ(get("/v1/status", admin).status, 200);
    return rows;
  }

  Provider collector;
  Issuer issuer;
  std::vector<DrawnRequest> drawn;
  std::string revocable_key;
  std::atomic<int> sent_after_revocation = 0;  // these get no row
  std::mutex mutex;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> calls;  // by provider and request
  std::atomic<int> answered = 0;
  std::atomic<std::int64_t> answered_tokens = 0;
};

TEST_P(Combination, EveryRequestEndsOnceAndEveryBudgetHolds) {
  Random random(GetParam());
  for (int number = 0; number < requests; ++number) drawn.push_back(DrawnRequest::draw(random, number));
  serve(a, 0);
  serve(b, 1);
  collector.always(replies(200, "{}"));
  start_with(Features::draw(random).yaml(),
             {"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.url(), "ISSUER=" + issuer.url()});
  revocable_key = trim(
      sluice({"keys", "create", "revocable", "--team", "core", "--total-usd", "4", "--expires", "1d"}).out);
  EXPECT_EQ(sluice({"keys", "rotate", "revocable"}).status, 0);

  {
    std::atomic<int> next = 0;
    const Turnstile reload_is_due;
    std::vector<std::jthread> threads;
    threads.reserve(clients);
    for (int i = 0; i < clients; ++i) {
      threads.emplace_back([&] {
        for (int number = next++; number < requests; number = next++) {
          if (number > 0 && number % (requests / (reloads + 1)) == 0) reload_is_due.admit(1);
          EXPECT_NO_THROW(send(drawn.at(static_cast<std::size_t>(number))));
        }
      });
    }
    for (int i = 0; i < reloads && reload_is_due.wait(); ++i) {
      EXPECT_TRUE(reload_with(Features::draw(random).yaml()));
      EXPECT_EQ(
          sluice({i == 0 ? "disable" : "enable", GetParam() % 3 == 0 ? "provider:pa" : "model:b"}).status, 0);
    }
    const HeaderLines admin{"X-Api-Key: " + std::string(first_key)};
    EXPECT_EQ(post(R"({"name":"revocable"})", admin, "/admin/keys/revoke").status, 200);
    EXPECT_EQ(sluice({"backup", "backup.db"}).status, 0);
    if (GetParam() % 2 == 1) {
      std::filesystem::remove(folder.path() / "data/ledger.db");
      EXPECT_TRUE(daemon->logs("has been written back"));
    }
  }

  ASSERT_TRUE(becomes_idle());
  EXPECT_GT(answered, 0);
  const Parsed spent = report({"--by", "task"});
  std::int64_t refreshes = 0;
  for (const wire::Json row : spent["rows"])
    refreshes += row["task"].is("keep-warm") ? row["requests"].integer().value_or(0) : 0;
  EXPECT_EQ(spent["total"]["requests"].integer(), requests - sent_after_revocation + refreshes);
  EXPECT_EQ(check_conversations(spent["total"]), spent["total"]["requests"].integer());
  EXPECT_GE(spent["total"]["output_tokens"].integer(), answered_tokens.load());
  EXPECT_LE(spent["total"]["cost_usd"].number(), Features::budget_usd + Features::overdraft_usd);
}

// SLUICE_COMBINATIONS sets how many seeds are run.
unsigned seed_count() {
  const char* count = std::getenv("SLUICE_COMBINATIONS");  // NOLINT(concurrency-mt-unsafe): before main()
  return count == nullptr ? 12 : static_cast<unsigned>(std::stoul(count));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Combination, testing::Range(0U, seed_count()));

}  // namespace
}  // namespace sluice::test
