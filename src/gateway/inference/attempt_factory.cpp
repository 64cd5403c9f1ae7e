#include "gateway/inference/attempt_factory.hpp"

#include <algorithm>

#include "gateway/inference/attempt_source.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/offload.hpp"
#include "sluice/upstream/request.hpp"

namespace sluice::gateway {
namespace {

constexpr Duration count_tokens_timeout = 10s;

std::size_t work_of_shaping(const AttemptSource& source) {
  return source.request.work_size() + source.planned.reasoning.history().bytes();
}

}  // namespace

net::Task<std::unique_ptr<AdmittedAttempt>> AttemptFactory::make_or_refund(const AttemptSource& source,
                                                                           RequestScope& scope,
                                                                           routing::Fallback& fallback,
                                                                           AdmittedAttempt::Grant grant) {
  const PlannedRequest& planned = source.planned;
  const std::size_t position = grant.position;
  const config::ModelPtr& model = fallback.chain()[position];
  const auto refund = [&] {
    (grant.hedge_lease ? *grant.hedge_lease : scope.lease()).refund();
    return nullptr;
  };
  if (fallback.is_retry(position) && !health_.may_retry(*model)) {
    fallback.drop(position);
    co_return refund();
  }
  // The model may have begun to rest while this request was queued.
  std::optional<ModelHealth::Permit> permit = health_.acquire_permit(model, planned.conversation.key());
  if (!permit || (grant.provider_key && grant.provider_key != stable_hash(permit->provider_key())))
    co_return refund();
  const dialect::Target target = target_for(source, *model, permit->provider_key(), grant.fitted_cap);
  std::optional<Result<dialect::Outgoing, ProviderError>> outgoing;
  const auto shape = [&] {
    outgoing.emplace(upstream::prepare(source.request, planned.context.head().headers, target));
  };
  co_await net::Offload(planned.context.exchange, work_of_shaping(source), shape);
  if (!outgoing) co_return refund();
  if (!*outgoing) {
    fallback.record(position, std::move(outgoing->error()), {}, Clock::now(), routing::no_jitter);
    co_return refund();
  }

  scope.set_phase(LiveRequests::Phase::calling, model->name);
  Attempt::Setting setting{.snapshot = planned.context.snapshot,
                           .exchange = planned.context.exchange,
                           .policy = planned.policy(),
                           .request = planned.summary,
                           .credentials = credentials_,
                           .model = model,
                           .route = planned.plan.route,
                           .provider_key = permit->provider_key(),
                           .fitted_cap = grant.fitted_cap,
                           .needs_new_connection = fallback.needs_new_connection(position),
                           .is_hedge = grant.hedge_lease != nullptr};
  co_return std::make_unique<AdmittedAttempt>(scope, std::move(grant), std::move(*permit), std::move(setting),
                                              std::move(**outgoing), client_, planned.waiter());
}

std::optional<dialect::Repair> AttemptFactory::find_repair(const AttemptSource& source,
                                                           const Attempt& refused) {
  const std::optional<ProviderError>& error = refused.error();
  if (!error || !source.repairs.may_repair(refused.model())) return std::nullopt;
  return dialect::find_repair(
      *error, source.request, source.planned.context.head().headers,
      target_for(source, refused.model(), refused.provider_key(), refused.fitted_cap()));
}

net::Task<std::optional<std::string>> AttemptFactory::count_tokens(const AttemptSource& source) {
  const PlannedRequest& planned = source.planned;
  const config::ModelPtr& model = planned.plan.chain.front();
  const std::optional<ModelHealth::Permit> permit = health_.acquire_permit(model, planned.conversation.key());
  if (!permit) co_return std::nullopt;
  const dialect::Target target = target_for(source, *model, permit->provider_key(), std::nullopt);
  std::optional<Result<dialect::Outgoing, ProviderError>> outgoing;
  const auto shape = [&] {
    outgoing.emplace(upstream::prepare(source.request, planned.context.head().headers, target));
  };
  co_await net::Offload(planned.context.exchange, work_of_shaping(source), shape);
  if (!outgoing || !*outgoing) co_return std::nullopt;

  config::Policy policy = planned.policy();
  policy.response_timeout = std::min(policy.response_timeout, count_tokens_timeout);
  Attempt attempt(
      {planned.context.snapshot, planned.context.exchange, policy, planned.summary, credentials_, model},
      std::move(**outgoing), client_, planned.waiter());
  co_await attempt.start();
  if (!attempt.has_answer()) co_return std::nullopt;
  co_return std::string(attempt.output());
}

dialect::Target AttemptFactory::target_for(const AttemptSource& source, const config::Model& model,
                                           std::string_view provider_key, std::optional<Tokens> fitted_cap) {
  const PlannedRequest& planned = source.planned;
  const bool is_worth_caching = planned.conversation.turn().is_worth_caching();
  return {.model = source.repairs.described(model),
          .route = planned.plan.route,
          .key = provider_key,
          .conversation = planned.caller.agent,
          .client_target = planned.context.head().target,
          .reasoning = &planned.reasoning.history(),
          .cache_marks = is_worth_caching ? planned.policy().cache_marks : std::optional(false),
          .fitted_cap = fitted_cap,
          .warming = planned.warming};
}

}  // namespace sluice::gateway
