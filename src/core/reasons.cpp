#include "sluice/core/reasons.hpp"

#include <fmt/format.h>

#include "sluice/core/enum_named.hpp"
#include "sluice/core/text.hpp"

namespace sluice {

std::string PassedOver::describe() const {
  constexpr std::array<std::string_view, reason_names.size()> predicates{
      "failed",
      "was slower than a hedge",
      "had its breaker open",
      "was resting after its provider's rate limit",
      "was disabled",
      "had refused its key or name lately",
      "was at a limit",
      "was over budget",
      "could not take the request",
      "was restricted",
      "was skipped to stay on the fallback",
      "was not used at this stage"};
  const std::string_view predicate = predicates.at(static_cast<std::size_t>(reason));
  return detail.empty() ? fmt::format("{} {}", model, predicate)
                        : fmt::format("{} {} ({})", model, predicate, detail);
}

// Printable text has no tab or line break, so those can separate the fields and the items.
void Reasons::add_passed_over(const PassedOver& model) {
  passed_over += fmt::format("{}\t{}\t{}\n", printable(model.model, longest_text), model.reason_name(),
                             printable(model.detail, longest_text));
}

std::vector<PassedOver> Reasons::passed_over_models() const {
  std::vector<PassedOver> models;
  for (const std::string_view line : split_list(passed_over, '\n')) {
    std::vector<std::string_view> fields = split_list(line, '\t');
    fields.resize(3);
    if (const auto reason = enum_named<PassedOver::Reason>(fields[1], PassedOver::reason_names))
      models.push_back({std::string(fields[0]), *reason, std::string(fields[2])});
  }
  return models;
}

}  // namespace sluice
