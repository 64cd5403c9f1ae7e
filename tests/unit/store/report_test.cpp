#include <nlohmann/json.hpp>
#include <sstream>

#include "sluice/admin/report_writer.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/text_table.hpp"
#include "store_fixture.hpp"

namespace sluice::store {
namespace {

class ReportTest : public Contract {
 protected:
  std::vector<ReportRow> rows(const ReportQuery& query) const {
    std::vector<ReportRow> all;
    ledger_client().report(query, [&](const ReportRow& row) { all.push_back(row); });
    return all;
  }

  std::string text(const ReportQuery& query, const admin::ReportStyle& style) const {
    std::ostringstream out;
    LedgerClient opened = ledger_client();
    admin::write_report(out, opened, query, style);
    return out.str();
  }

  // An estimate, a fallback from an unpriced model and a refusal.
  void store_a_mixed_day() const {
    AttemptRecord guessed = attempt("big", {.input = 2000, .cached = 500, .output = 1'000'000}, "1500");
    guessed.estimated = true;
    const AttemptRecord overloaded = attempt("down", {}, "1");
    const AttemptRecord unpriced{.model = "本地", .day = day, .usage = {.input = 70}};
    RequestRecord refused = request("c", {});
    refused.outcome = "budget_exceeded";
    store({request("a", {guessed}),
           request("b", {overloaded, unpriced, attempt("small", {.output = 1000}, "0.42")}), refused});
  }

  const RateCard flat{.rates = {.output = usd("3000")}};
};
IN_BOTH_FORMS(ReportTest);

TEST_P(ReportTest, AddsUpExactly) {
  store({request("a", {attempt("m1", {.output = 6'000'000}, "15")}),
         request("b", {attempt("m2", {.output = 3'750'000}, "8")}),
         request("c", {attempt("m3", {.output = 3'000'000}, "2.5")}),
         request("d", {attempt("m4", {.output = 2'250'000}, "0.42")})});
  const ReportQuery query{.by = {ReportKey::model}, .baseline = RateCard{.rates = {.output = usd("15")}}};
  EXPECT_TRUE(contains(text(query, {.format = admin::ReportFormat::json}),
                       R"("cost_usd": 128.445, "baseline_usd": 225, "priced_baseline_usd": 225,)"));
}

TEST_P(ReportTest, RowsAndTotalsAgreeUnderEveryKey) {
  store_a_mixed_day();
  Figures expected{3, 1, 1, 1, 2070, 500, 1'001'000, 1'002'000, 70, usd("1500.00042"), usd("3003")};
  expected.priced_baseline = expected.baseline;
  for (const std::string_view name : report_key_names) {
    ReportQuery query{.by = {parse_report_key(name).value()}, .baseline = flat};
    const auto from_totals = rows(query);
    query.since_time = WallTime();
    const auto from_rows = rows(query);
    ASSERT_EQ(from_rows.size(), from_totals.size()) << name;
    Figures sum;
    for (std::size_t i = 0; i < from_rows.size(); ++i) {
      EXPECT_EQ(from_rows[i].keys, from_totals[i].keys) << name;
      EXPECT_EQ(from_rows[i].figures, from_totals[i].figures) << name;
      sum += from_rows[i].figures;
    }
    EXPECT_EQ(sum, expected) << name;
  }
  EXPECT_EQ(parse_report_key("colour"), std::nullopt);
}

TEST_P(ReportTest, AnAttemptIsChargedToItsOwnDay) {
  const Day eve = day - std::chrono::days(1);
  RequestRecord overnight =
      request("a", {attempt("m", {.output = 1'000'000}, "2"), attempt("m", {.output = 1'000'000}, "3")});
  overnight.attempts.front().day = eve;
  store({overnight});
  for (const ReportKey key : {ReportKey::user, ReportKey::agent}) {
    const Figures before = rows({.until = eve, .by = {key}}).at(0).figures;
    const Figures after = rows({.since = day, .until = day, .by = {key}}).at(0).figures;
    EXPECT_EQ(std::pair(before.requests, before.priced_cost.exact()),
              std::pair(std::int64_t{0}, std::string("2")));
    EXPECT_EQ(std::pair(after.requests, after.priced_cost.exact()),
              std::pair(std::int64_t{1}, std::string("3")));
  }
  EXPECT_EQ(rows({.by = {ReportKey::day}}).at(0).keys[0], "2024-11-14");
  EXPECT_EQ(rows({.since_time = overnight.arrived, .by = {ReportKey::user}}).size(), 1);
  EXPECT_EQ(rows({.since_time = overnight.arrived + 1s, .by = {ReportKey::user}}).size(), 0);
}

TEST_P(ReportTest, AMissBelongsToTheLastAttemptAndOutlivesItsRow) {
  const AttemptRecord dollar = request("").attempts.back();
  RequestRecord fell_back = request("a", {dollar, dollar});
  fell_back.cache_miss = {"model_changed", 9000, usd("0.25")};
  RequestRecord again = request("b");
  again.cache_miss = {"model_changed", 1000, usd("0.5")};
  store({fell_back, again, request("c")});

  const ReportQuery by_cause{.by = {ReportKey::cache_miss}};
  const std::string table =
      R"(cache_miss     requests  failed  input  cached   output  cost USD  missed tokens  miss cost USD
-------------  --------  ------  -----  ------  -------  --------  -------------  -------------
(none)                1       0      0       0  200,000    2.0000              0         0.0000
model_changed         2       0      0       0  200,000    2.0000         10,000         0.7500
-------------  --------  ------  -----  ------  -------  --------  -------------  -------------
total                 3       0      0       0  400,000    4.0000         10,000         0.7500
)";
  EXPECT_EQ(text({.since_time = WallTime(), .by = by_cause.by}, {}), table);
  expire();
  ASSERT_TRUE(stored().empty());
  EXPECT_EQ(text(by_cause, {}), table);

  const auto json = nlohmann::json::parse(text(by_cause, {.format = admin::ReportFormat::json}));
  EXPECT_EQ(json["rows"][0]["cache_miss"], "");
  EXPECT_EQ(json["rows"][1]["missed_tokens"], 10'000);
  EXPECT_EQ(json["total"]["miss_cost_usd"], 0.75);
  EXPECT_FALSE(contains(text({.by = {ReportKey::model}}, {.format = admin::ReportFormat::json}), "miss"));
}

TEST_P(ReportTest, TheBaselineTakesEachAttemptAtItsOwnTier) {
  const Usage small{.input = 100'000, .cached = 80'000, .cache_write = 40'000};
  store({request("a", {attempt("m", small, "1")}), request("b", {attempt("m", {.input = 300'000}, "1")})});
  RateCard price{.rates = {.input = usd("10"), .cached_input = usd("1"), .cache_write = usd("20")}};
  EXPECT_EQ(ledger_client().report({.baseline = price}, {}).total.baseline, usd("3.88"));
  price.long_context = {{.above = 200'000, .rates = {.input = usd("20")}}};
  EXPECT_EQ(ledger_client().report({.baseline = price}, {}).total.baseline, usd("6.88"));
}

TEST_P(ReportTest, ATurnAndItsSavingsAreStoredWholeAndALossStaysNegative) {
  RequestRecord turn = request("a", {attempt("m1", {.output = 1000}, "15")});
  turn.caller.parent = "session";
  turn.cache_miss = {"expired", 5000, usd("0.5"), true};
  turn.turn = {"stuck", ~std::uint64_t{0}, 7, 3000, 12, true, false, true, false, true, false, true, false};
  turn.saved = {usd("1"), Money() - usd("3"), usd("0.75"), usd("0.25")};
  store({turn});
  ledger_client().each_request(Day(), turn.day, [&](const RequestRecord& read) { EXPECT_EQ(read, turn); });

  for (const ReportKey key : {ReportKey::model, ReportKey::request}) {
    const Figures figures = rows({.by = {key}}).at(0).figures;
    EXPECT_EQ(figures.saved, turn.saved);
    EXPECT_EQ(figures.after_pause, (Misses{1, 5000, usd("0.5")}));
  }
  EXPECT_TRUE(
      contains(text({}, {}), "saved -$1.50: $1.00 by cache marks, $0.50 by warming and -$3.00 by routing"));
  EXPECT_TRUE(contains(text({}, {admin::ReportFormat::json, admin::Currency{"CNY", usd("7")}}),
                       R"("saved_cny": -10.5,)"));
}

TEST_P(ReportTest, TheTableMarksWhatIsEstimatedOrUnknown) {
  store_a_mixed_day();
  EXPECT_EQ(text({.by = {ReportKey::model}, .baseline = flat}, {.baseline_name = "top"}),
            R"(model   requests  failed  input  cached     output      cost USD  baseline USD
------  --------  ------  -----  ------  ---------  ------------  ------------
big            1       0  2,000     500  1,000,000   ~1,500.0000    3,000.0000
small          1       0      0       0      1,000        0.0004        3.0000
(none)         1       1      0       0          0        0.0000        0.0000
本地           0       0     70       0          0       unknown        0.0000
------  --------  ------  -----  ------  ---------  ------------  ------------
total          3       1  2,070     500  1,001,000  >~1,500.0004    3,003.0000

~ includes an estimate: the provider did not report all the usage of 1 request.
> and "unknown": the cost leaves out 70 tokens of 1 request on models with no price.
On top the tokens that have a price would have cost $3,003.00: a saving of $1,503.00 (50.0%).
)");
}

TEST_P(ReportTest, JsonAndCsvNeverShowUnknownAsZero) {
  store_a_mixed_day();
  const ReportQuery query{.by = {ReportKey::model}};
  const admin::Currency yuan{"CNY", usd("7")};
  const auto json = nlohmann::json::parse(text(query, {admin::ReportFormat::json, yuan}));
  EXPECT_EQ(json["rows"][3]["model"], "本地");
  EXPECT_TRUE(json["rows"][3].at("cost_usd").is_null());
  EXPECT_EQ(json["rows"][0]["cost_cny"], 10500);
  EXPECT_EQ(json["total"]["input_tokens"], 2070);
  EXPECT_EQ(text(query, {admin::ReportFormat::csv, yuan}),
            "model,requests,failed,estimated_requests,unpriced_requests,input_tokens,cached_tokens,"
            "output_tokens,unpriced_tokens,cost_usd,cost_cny\r\n"
            "big,1,0,1,0,2000,500,1000000,0,1500,10500\r\n"
            "small,1,0,0,1,0,0,1000,0,0.00042,0.00294\r\n"
            ",1,1,0,0,0,0,0,0,0,0\r\n"
            "本地,0,0,0,0,70,0,0,70,,\r\n");
}

TEST_P(ReportTest, AnEmptyReportIsStillWellFormed) {
  const auto json =
      nlohmann::json::parse(text({.by = {ReportKey::user}}, {.format = admin::ReportFormat::json}));
  EXPECT_EQ(json["rows"], nlohmann::json::array());
  EXPECT_EQ(json["total"]["cost_usd"], 0);
  EXPECT_TRUE(text({}, {.format = admin::ReportFormat::csv}).ends_with("\r\n0,0,0,0,0,0,0,0,0\r\n"));
  EXPECT_EQ(admin::parse_report_format("xml"), std::nullopt);
}

TEST_P(ReportTest, NoCsvCellIsAFormula) {
  const std::vector<std::pair<std::string, std::string>> cells{
      {"=1+1", "'=1+1"}, {"+1", "'+1"},          {"-1", "'-1"},  {"@SUM(A1)", "'@SUM(A1)"},
      {" =1", " '=1"},   {"a;=1", R"("a;'=1")"}, {"a-b", "a-b"}, {R"(a,"b")", R"("a,""b""")"}};
  std::vector<RequestRecord> records;
  records.reserve(cells.size());
  for (const auto& [name, cell] : cells) records.push_back(request(name));
  store(records);
  const std::string csv = text({.by = {ReportKey::request}}, {.format = admin::ReportFormat::csv});
  for (const auto& [name, cell] : cells) EXPECT_TRUE(contains(csv, "\r\n" + cell + ",1,")) << name;
}

TEST(TextTable, CountsCellsNotBytes) {
  EXPECT_EQ(display_width("a李e\u0301한🚀"), 8);
  EXPECT_EQ(with_thousands("-123456.7891"), "-123,456.7891");
  EXPECT_EQ(with_thousands("999"), "999");
}

TEST(TextTable, StreamsALongTableAndKeepsItsTotalInLine) {
  std::ostringstream out;
  TextTable table(out, {{"name"}, {"n", TextTable::Align::right}});
  for (std::size_t i = 0; i <= TextTable::rows_measured; ++i) table.add({"a\x1b", "1"});
  EXPECT_TRUE(out.str().ends_with("a?          1\n"));
  table.finish({"sum", "2,001"});
  EXPECT_TRUE(out.str().ends_with("----  -------\nsum     2,001\n"));
}

}  // namespace
}  // namespace sluice::store
