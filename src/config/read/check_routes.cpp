#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {

namespace {

constexpr double rounding = 1e-9;

// Of the conversations at that stage, the share that some route for the name takes.
double share_covered(const Config& config, const std::string& name, Stage stage) {
  double covered = 0;
  for (const Route& route : config.routes) {
    const Route::Match& match = route.match;
    if (route.chain.empty() || !any_glob_matches(match.model, name)) continue;
    if (!match.stage.empty() && std::ranges::count(match.stage, stage) == 0) continue;
    covered = std::max(covered, match.share ? match.share->from + match.share->size : 1);
  }
  return covered;
}

}  // namespace

void check_routes(Config& config) {
  for (const Route& route : config.routes) {
    const std::optional<Share>& share = route.match.share;
    if (!share || share->from + share->size <= 1 + rounding) continue;
    config.warnings.push_back(
        fmt::format("route {} gets less than its share, since earlier routes with the same conditions take "
                    "{:g}%; lower the shares",
                    route.name, 100 * share->from));
  }
  for (const std::string& name : config.route_models) {
    const auto covered = [&](Stage stage) { return share_covered(config, name, stage); };
    const auto [least, most] =
        std::minmax({covered(Stage::exploring), covered(Stage::editing), covered(Stage::stuck)});
    if (least >= 1 - rounding || most == 0) continue;
    config.warnings.push_back(fmt::format(
        R"(some stages or conversations have no route for "{}", and will get a 404; add one with no stage and no share)",
        name));
  }
}

}  // namespace sluice::config
