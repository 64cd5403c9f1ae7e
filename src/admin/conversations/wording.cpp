#include "sluice/admin/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sluice/core/text.hpp"
#include "sluice/core/text_table.hpp"

namespace sluice::admin {

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(number), noun, number == 1 ? "" : "s");
}

std::string describe_cost(std::optional<Money> cost, bool has_unpriced) {
  if (!cost) return "no price";
  return (has_unpriced ? "at least " : "") + cost->display();
}

std::string rough_duration(Duration duration) {
  const auto minutes = std::chrono::round<std::chrono::minutes>(duration).count();
  if (duration < 100s) return fmt::format("{} s", std::chrono::round<std::chrono::seconds>(duration).count());
  return minutes < 100 ? fmt::format("{} min", minutes)
                       : fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

std::string_view describe_miss(const CacheMiss& miss) {
  using Wording = std::pair<std::string_view, std::string_view>;
  constexpr auto wordings = std::to_array<Wording>({
      {"model_changed", "another model answered"},
      {"deployment_changed", "another deployment answered"},
      {"key_changed", "another provider key was used"},
      {"tools_changed", "the tools changed"},
      {"system_changed", "the system prompt changed"},
      {"history_rewritten", "the history was rewritten"},
      {"reasoning_lost", "reasoning state was lost"},
      {"settings_changed", "the settings for thinking or tools changed"},
      {"expired", "the provider dropped it or the client moved its cache marks"},
  });
  const auto* const found = std::ranges::find(wordings, miss.cause, &Wording::first);
  return found == wordings.end() ? std::string_view(miss.cause) : found->second;
}

std::string describe_passed_over(const RequestRecord& request) {
  std::vector<std::string> reasons;
  for (const PassedOver& model : request.reasons.passed_over_models()) reasons.push_back(model.describe());
  return join(reasons, "; ");
}

}  // namespace sluice::admin
