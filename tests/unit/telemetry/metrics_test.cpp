#include "sluice/telemetry/metrics.hpp"

#include "support/basics.hpp"

namespace sluice::telemetry {
namespace {

TEST(MetricSeries, CombinationsOfLabelsAreBoundedToo) {
  Metrics metrics;
  const AttemptRecord attempt{.model = "m", .provider = "p", .usage = {.input = 1}};
  for (int i = 0; i < 10'000; ++i)
    metrics.count_attempt({.user = std::to_string(i / 100), .workspace = std::to_string(i % 100)}, attempt,
                          "ok");
  const std::string text = metrics.expose({});
  EXPECT_EQ(test::occurrences(text, "sluice_input_tokens_total{"), Metrics::most_series + 1);
  EXPECT_TRUE(test::has(text, R"(provider="p",user="other",workspace="other"} 6000)"));
}

}  // namespace
}  // namespace sluice::telemetry
