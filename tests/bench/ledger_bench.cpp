// Measures the ledger at the size that a team gives it in three months.
//
//   ledger_bench fill DIR ROWS    records ROWS requests, and prints the CPU that each took
//   ledger_bench read DIR [KEY]   times a start-up, then a 30-day report by KEY (default: user)
//   ledger_bench ship DIR URL     ships DIR to an empty PostgreSQL, and times 30-day reports from there

#include <fmt/format.h>
#include <sys/resource.h>

#include <array>
#include <ctime>
#include <fstream>
#include <future>

#include "sluice/admin/report_writer.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/store/ledger.hpp"

namespace sluice::store {
namespace {

constexpr int people = 50;
constexpr auto history = std::chrono::days(90);
// What a gateway at 10,000 requests a second gives one batch.
constexpr std::int64_t batch_size = 2000;

Duration cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

Tokens random_below(Tokens limit) {
  return static_cast<Tokens>(random_number() % static_cast<std::uint64_t>(limit));
}

AttemptRecord make_attempt(std::size_t model, Day day) {
  const auto share = [&](std::int64_t nanos) { return Money::from_nanos(nanos >> model); };
  const Rates rates{share(3'000'000'000), share(300'000'000), share(3'750'000'000), share(6'000'000'000),
                    share(15'000'000'000)};
  const Tokens input = 2000 + random_below(120'000);
  const Usage usage{
      .input = input, .cached = input * 8 / 10, .cache_write = input / 10, .output = random_below(2000)};
  return {.model = fmt::format("vendor-model-{}.5", model),
          .provider = model < 2 ? "relay" : "direct",
          .outcome = "ok",
          .took = 9s,
          .day = day,
          .usage = usage,
          .rates = rates,
          .cost = cost_of(usage, rates)};
}

// Each person has one agent and three workspaces. The task picks the model, and one request in 30 falls back.
RequestRecord make_request(WallTime arrived, Day day) {
  constexpr std::array personas{"claude-code", "roo-code", "cline", "codex"};
  constexpr std::array tasks{"edit", "edit", "edit", "edit", "edit", "plan", "review", "summary"};
  const std::size_t person = random_number() % people;
  const std::size_t task = random_number() % tasks.size();
  const std::size_t model = std::max<std::size_t>(task, 4) - 4;
  RequestRecord request{
      .id = random_id("req_"),
      .arrived = arrived,
      .day = day,
      .caller = {.key = fmt::format("laptop-{}", person),
                 .user = fmt::format("person-{}", person),
                 .workspace = fmt::format("service-{}", (person + random_number() % 3) % 20),
                 .workspace_inferred = true,
                 .persona = personas.at(person % personas.size()),
                 .task = tasks.at(task),
                 .agent = fmt::format("{:016x}", stable_hash(format_day(day), person * 8 + task))},
      .dialect = "openai",
      .asked_model = "auto",
      .route = tasks.at(task),
      .streamed = true,
      .status = 200,
      .outcome = "ok",
      .finish = "tool_calls",
      .first_output = 800ms,
      .took = 9s,
      .attempts = {make_attempt(model, day)},
      .demand = {.operation = "converse", .estimated_input = 60'000, .output_cap = 8192}};
  if (random_below(25) == 0) request.cache_miss = {"expired", 40'000, Money::from_nanos(138'000'000)};
  if (random_below(30) == 0) request.attempts.push_back(make_attempt(model + 1, day));
  return request;
}

void wait_until_stored(Ledger& ledger) {
  const auto stored = std::make_shared<std::promise<void>>();
  if (ledger.refresh([stored](const Access&) { stored->set_value(); })) stored->get_future().wait();
}

void fill(const std::filesystem::path& dir, std::int64_t rows) {
  const Calendar calendar;
  const WallTime start = WallClock::now() - history;
  Ledger ledger({.data_dir = dir, .calendar = calendar});
  Duration appending{};
  for (std::int64_t made = 0; made < rows;) {
    std::vector<RequestRecord> batch;
    for (; made < rows && std::ssize(batch) < batch_size; ++made) {
      const WallTime arrived = start + Duration(history) / rows * made;
      batch.push_back(make_request(arrived, calendar.day_of(arrived)));
    }
    const Duration before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    for (const RequestRecord& request : batch) {
      ledger.record_in_flight(request);
      ledger.record(request);
    }
    appending += cpu_time(CLOCK_THREAD_CPUTIME_ID) - before;
    wait_until_stored(ledger);
  }
  const Duration absorbing = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(CLOCK_THREAD_CPUTIME_ID);
  const auto each = [&](Duration all) { return to_seconds(all) * 1e6 / static_cast<double>(rows); };
  fmt::print("CPU per request: {:.1f} us to append a note and a record, {:.1f} us to absorb them\n",
             each(appending), each(absorbing));
  fmt::print("database: {} MiB; peak RSS: {:.1f} MiB\n", std::filesystem::file_size(dir / "ledger.db") >> 20,
             peak_mebibytes());
}

void time_report(LedgerClient& ledger_client, Day today, ReportKey key) {
  const TimePoint begun = Clock::now();
  std::ofstream nowhere("/dev/null");
  const auto summary =
      admin::write_report(nowhere, ledger_client, {.since = today - std::chrono::days(30), .by = {key}}, {});
  fmt::print("report by {}: {:.3f} s over {} requests; peak RSS: {:.1f} MiB\n", name_of(key),
             to_seconds(Clock::now() - begun), summary.total.requests, peak_mebibytes());
}

void read(const std::filesystem::path& dir, ReportKey key) {
  const Calendar calendar;
  const Day today = calendar.day_of(WallClock::now());
  const TimePoint begun = Clock::now();
  const Ledger ledger({.data_dir = dir, .calendar = calendar});
  const std::size_t keys = ledger.access(today).keys.size();
  const std::size_t scopes = ledger.spend(today).size();
  const TimePoint started = Clock::now();
  fmt::print("start-up: {:.3f} s, with {} keys and {} scopes\n", to_seconds(started - begun), keys, scopes);

  LedgerClient ledger_client(dir, calendar, LedgerClient::Intent::read);
  time_report(ledger_client, today, key);
}

void ship(const std::filesystem::path& dir, const std::string& url) {
  const Calendar calendar;
  const TimePoint begun = Clock::now();
  const Ledger ledger({.data_dir = dir, .calendar = calendar, .postgres = url});
  ledger.replicator()->replicate_within(1h);
  const double seconds = to_seconds(Clock::now() - begun);
  LedgerClient ledger_client(dir, calendar, LedgerClient::Intent::read, url);
  const auto rows = static_cast<double>(ledger_client.count_requests(Day::min(), Day::max()));
  fmt::print("shipped {:.0f} rows in {:.1f} s, at {:.1f} us of this node's CPU each; peak RSS: {:.1f} MiB\n",
             rows, seconds, to_seconds(cpu_time(CLOCK_PROCESS_CPUTIME_ID)) * 1e6 / rows, peak_mebibytes());
  for (const ReportKey key : {ReportKey::user, ReportKey::agent, ReportKey::request})
    time_report(ledger_client, calendar.day_of(WallClock::now()), key);
}

int run(const std::vector<std::string_view>& words) {
  const std::string_view last = words.size() == 3 ? words[2] : "user";
  const std::string_view mode = words.size() == 2 || words.size() == 3 ? words[0] : "";
  if (const auto rows = parse_integer(last); mode == "fill" && rows > 0) {
    fill(words[1], *rows);
  } else if (const auto key = parse_report_key(last); mode == "read" && key) {
    read(words[1], *key);
  } else if (mode == "ship" && words.size() == 3) {
    ship(words[1], std::string(last));
  } else {
    fmt::print(stderr, "usage: ledger_bench fill DIR ROWS | read DIR [KEY] | ship DIR URL\n");
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace sluice::store

int main(int argc, char** argv) {
  try {
    return sluice::store::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
