#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <future>

#include "sluice/core/random.hpp"
#include "sluice/store/ledger.hpp"
#include "sluice/store/ledger_client.hpp"
#include "support/postgres.hpp"

namespace sluice::store {

inline constexpr auto writing = LedgerClient::Intent::write;

inline Money usd(std::string_view text) {
  return Money::parse(text).value();
}

// Waits until the ledger has dealt with all that was recorded.
inline Access refreshed(Ledger& ledger) {
  const auto access = std::make_shared<std::promise<Access>>();
  EXPECT_TRUE(ledger.refresh([access](Access fresh) { access->set_value(std::move(fresh)); }));
  return access->get_future().get();
}

// The same, and until its cluster has too. The second round follows the first one's step of retention.
inline void settle(Ledger& ledger) {
  for (int round = 0; round < 2; ++round) {
    refreshed(ledger);
    if (Replicator* const replicator = ledger.replicator()) replicator->replicate_within(test::patience);
  }
}

// The text of the StoreError that `action` throws.
std::string error_of(std::invocable auto action) {
  try {
    action();
  } catch (const StoreError& error) {
    return error.what();
  }
  return "no error";
}

class StoreTest : public testing::Test {
 protected:
  StoreTest() { std::filesystem::create_directory(scratch); }
  ~StoreTest() override { std::filesystem::remove_all(scratch); }

  Ledger::Options options() const {
    return {.data_dir = dir, .calendar = calendar, .postgres = postgres_url};
  }
  // A cluster's are read as from another machine.
  LedgerClient ledger_client(LedgerClient::Intent intent = LedgerClient::Intent::read) const {
    const bool from_afar = !postgres_url.empty() && intent == LedgerClient::Intent::read;
    return {from_afar ? scratch / "nowhere" : dir, calendar, intent, postgres_url};
  }

  // For SetUp(): the ledgers and books that follow are a cluster's.
  void share() {
    if (!test::Postgres::is_installed()) GTEST_SKIP() << test::Postgres::absence;
    postgres_url = postgres.emplace().url();
  }

  AttemptRecord attempt(std::string model, Usage usage, std::string_view output_price) const {
    const Rates rates{.output = usd(output_price)};
    return {.model = std::move(model),
            .provider = "relay",
            .outcome = "ok",
            .day = day,
            .usage = usage,
            .rates = rates,
            .cost = cost_of(usage, rates)};
  }

  RequestRecord request(std::string id, std::vector<AttemptRecord> attempts) const {
    return {.id = std::move(id),
            .arrived = calendar.start_of(day) + 12h,
            .day = day,
            .caller = {.key = "laptop", .user = "ann", .workspace = "api", .agent = "main"},
            .route = "default",
            .status = 200,
            .outcome = "ok",
            .attempts = std::move(attempts)};
  }

  // It costs a dollar.
  RequestRecord request(std::string id) const {
    return request(std::move(id), {attempt("big", {.output = 100'000}, "10")});
  }

  static RequestRecord on(Day when, RequestRecord record) {
    record.day = when;
    for (AttemptRecord& each : record.attempts) each.day = when;
    return record;
  }

  void store(const std::vector<RequestRecord>& records) const {
    Ledger ledger(options());
    for (const RequestRecord& record : records) ledger.record(record);
    if (ledger.replicator() != nullptr) settle(ledger);
  }

  void expire() const {
    Ledger::Options brief = options();
    brief.retention = std::chrono::days(30);
    Ledger ledger(brief);
    settle(ledger);
  }

  std::vector<RequestRecord> stored() const {
    std::vector<RequestRecord> records;
    ledger_client().each_request(Day(), day + std::chrono::days(100'000),
                                 [&](const RequestRecord& record) { records.push_back(record); });
    return records;
  }

  Figures total() const { return ledger_client().report({}, {}).total; }

  const std::filesystem::path scratch = std::filesystem::temp_directory_path() / random_id("sluice-store-");
  std::filesystem::path dir = scratch / "data";
  const Calendar calendar = Calendar::in_zone("UTC").value();
  const Day day = parse_day("2024-11-15").value();
  std::optional<test::Postgres> postgres;
  std::string postgres_url;
};

// What must hold alike for one node's store and for a cluster's.
enum class Form : std::uint8_t { local, shared };

class Contract : public StoreTest, public testing::WithParamInterface<Form> {
 protected:
  void SetUp() override {
    if (GetParam() == Form::shared) share();
  }
};

inline void PrintTo(Form form, std::ostream* out) {
  *out << (form == Form::local ? "local" : "shared");
}

#define IN_BOTH_FORMS(suite)                                                         \
  INSTANTIATE_TEST_SUITE_P(Store, suite, testing::Values(Form::local, Form::shared), \
                           testing::PrintToStringParamName())

}  // namespace sluice::store
