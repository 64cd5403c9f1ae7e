#include "sluice/gateway/run_figures.hpp"

#include <algorithm>

#include "sluice/core/failure.hpp"
#include "sluice/core/json_value.hpp"

namespace sluice::gateway {
namespace {

Money signed_amount(wire::Json number) {
  const bool is_loss = number.raw().starts_with('-');
  const Money amount = Money::parse(number.raw().substr(is_loss ? 1 : 0)).value_or(Money());
  return is_loss ? Money() - amount : amount;
}

}  // namespace

void RunFigures::add(const RequestRecord& request) {
  const auto is_unpriced = [](const AttemptRecord& attempt) { return !attempt.cost; };
  ++requests;
  if (request.outcome != "ok" && request.outcome != name_of(ErrorCode::client_closed)) ++failed;
  if (std::ranges::any_of(request.attempts, &AttemptRecord::estimated)) ++estimated;
  if (std::ranges::any_of(request.attempts, is_unpriced)) ++unpriced;
  cost += request.priced_cost();
  saved += request.saved.total();
}

std::string RunFigures::to_json() const {
  return JsonValue::object({{"open_requests", open},
                            {"requests", requests},
                            {"failed", failed},
                            {"estimated_requests", estimated},
                            {"unpriced_requests", unpriced},
                            {"cost_usd", cost},
                            {"saved_usd", saved}})
      .text();
}

RunFigures RunFigures::from_json(wire::Json json) {
  const auto count = [&](std::string_view name) { return json[name].integer().value_or(0); };
  return {.open = count("open_requests"),
          .requests = count("requests"),
          .failed = count("failed"),
          .estimated = count("estimated_requests"),
          .unpriced = count("unpriced_requests"),
          .cost = signed_amount(json["cost_usd"]),
          .saved = signed_amount(json["saved_usd"])};
}

}  // namespace sluice::gateway
