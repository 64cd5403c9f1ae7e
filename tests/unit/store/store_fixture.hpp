#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <future>

#include "sluice/core/random.hpp"
#include "sluice/store/books.hpp"
#include "sluice/store/ledger.hpp"

namespace sluice::store {

inline Money usd(std::string_view text) {
  return Money::parse(text).value();
}

// Waits until the ledger has dealt with all that was recorded.
inline Access refreshed(Ledger& ledger) {
  const auto access = std::make_shared<std::promise<Access>>();
  EXPECT_TRUE(ledger.refresh([access](Access fresh) { access->set_value(std::move(fresh)); }));
  return access->get_future().get();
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

  Ledger::Options options() const { return {.data_dir = dir, .calendar = calendar}; }
  Books books(Books::Intent intent = Books::Intent::read) const { return {dir, calendar, intent}; }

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
  }

  std::vector<RequestRecord> stored() const {
    std::vector<RequestRecord> records;
    books().each_request(Day(), day + std::chrono::days(100'000),
                         [&](const RequestRecord& record) { records.push_back(record); });
    return records;
  }

  Figures total() const { return books().report({}, {}).total; }

  const std::filesystem::path scratch = std::filesystem::temp_directory_path() / random_id("sluice-store-");
  std::filesystem::path dir = scratch / "data";
  const Calendar calendar = Calendar::in_zone("UTC").value();
  const Day day = parse_day("2024-11-15").value();
};

}  // namespace sluice::store
