#include "json_of.hpp"

namespace sluice::admin {

JsonValue json_of(const store::Figures& figures) {
  return JsonValue::object({{"requests", figures.requests},
                            {"failed", figures.failed},
                            {"estimated_requests", figures.estimated_requests},
                            {"unpriced_requests", figures.unpriced_requests},
                            {"input_tokens", figures.input},
                            {"cached_tokens", figures.cached},
                            {"output_tokens", figures.output},
                            {"cost_usd", figures.cost()}});
}

JsonValue json_of(const Savings& saved) {
  return JsonValue::object({{"total_usd", saved.total()},
                            {"marks_usd", saved.marks},
                            {"routing_usd", saved.routing},
                            {"warming_usd", saved.net_warming()},
                            {"warming_cost_usd", saved.warming_cost}});
}

JsonValue json_of(const Caller& caller) {
  return JsonValue::object({{"key", caller.key},
                            {"user", caller.user},
                            {"workspace", caller.workspace},
                            {"persona", caller.persona},
                            {"task", caller.task},
                            {"agent", caller.agent},
                            {"team", caller.team},
                            {"repository", caller.repository}});
}

}  // namespace sluice::admin
