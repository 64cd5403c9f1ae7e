#include "gateway/endpoints/health_handler.hpp"

#include "sluice/core/json_value.hpp"

namespace sluice::gateway {

net::Task<Rejection> HealthHandler::handle(const RequestContext& context) {
  if (context.path == "/readyz") {
    send_readiness(context.reply);
  } else {
    context.reply.send_json(200, JsonValue::object({{"status", "ok"}}).text());
  }
  co_return std::nullopt;
}

void HealthHandler::send_readiness(Reply& reply) const {
  if (const auto reason = reason_not_ready()) {
    reply.send_json(503, JsonValue::object({{"status", "not ready"}, {"reason", *reason}}).text());
  } else {
    reply.send_json(200, JsonValue::object({{"status", "ready"}}).text());
  }
}

std::optional<std::string> HealthHandler::reason_not_ready() const {
  if (is_draining_) return "Sluice is stopping";
  if (auto error = ledger_.error()) return error;
  return cluster_ == nullptr ? std::nullopt : cluster_->refusal();
}

}  // namespace sluice::gateway
