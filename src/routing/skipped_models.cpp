#include "sluice/routing/skipped_models.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

using Reason = PassedOver::Reason;

std::span<const config::ModelPtr> recorded_models(const Plan& plan) {
  return std::span(plan.models).first(std::min(plan.models.size(), Reasons::most_models));
}

PassedOver lost_attempt(const AttemptRecord& attempt, std::string name) {
  if (attempt.was_cancelled()) return {std::move(name), Reason::slow};
  return {std::move(name), Reason::failed, attempt.outcome};
}

// Each is named once, however often it was tried.
void add_failed_deployments(RequestRecord& record, const config::Model& answering) {
  std::vector<std::string_view> named{answering.provider->name};
  for (const AttemptRecord& attempt : record.attempts) {
    if (attempt.model != answering.name || std::ranges::count(named, attempt.provider) > 0) continue;
    named.push_back(attempt.provider);
    record.reasons.add_passed_over(lost_attempt(attempt, attempt.model + '@' + attempt.provider));
  }
}

}  // namespace

std::string recorded_chain(const Plan& plan) {
  std::string chain;
  for (const config::ModelPtr& model : recorded_models(plan)) chain.append(model->name).push_back('\n');
  return chain;
}

void SkippedModels::add(PassedOver model) {
  if (std::ranges::count(models_, model.model, &PassedOver::model) == 0) models_.push_back(std::move(model));
}

void SkippedModels::write_to(RequestRecord& record, const config::Model* answering) const {
  const std::string_view served = answering == nullptr ? "" : std::string_view(answering->name);
  if (const auto staged = by_stage(); staged && staged->model != served)
    record.reasons.add_passed_over(*staged);
  for (const config::ModelPtr& model : recorded_models(plan_)) {
    if (model->name == served) break;
    if (const auto reason = reason_for(*model, record.attempts, answering != nullptr))
      record.reasons.add_passed_over(*reason);
  }
  if (answering != nullptr) add_failed_deployments(record, *answering);
}

std::optional<PassedOver> SkippedModels::by_stage() const {
  const std::string_view stage = name_of(plan_.stage);
  if (plan_.deferred_model) {
    return PassedOver{plan_.deferred_model->name, Reason::stage,
                      fmt::format("the conversation keeps the route for {} until a move pays", stage)};
  }
  const config::ModelPtr& usual = plan_.usual_model;
  if (!usual || plan_.route->match.stage.empty() || usual->name == plan_.models.front()->name)
    return std::nullopt;
  return PassedOver{usual->name, Reason::stage, std::string(stage)};
}

std::optional<PassedOver> SkippedModels::reason_for(const config::Model& model,
                                                    std::span<const AttemptRecord> failed,
                                                    bool has_answer) const {
  for (const AttemptRecord& attempt : std::views::reverse(failed)) {
    if (attempt.model != model.name) continue;
    PassedOver lost = lost_attempt(attempt, model.name);
    // With no answer, an attempt is cancelled because its client left, which is no fault of the model's.
    if (lost.reason == Reason::slow && !has_answer) return std::nullopt;
    return lost;
  }
  if (const auto noted = std::ranges::find(models_, model.name, &PassedOver::model); noted != models_.end())
    return *noted;
  if (std::ranges::any_of(plan_.chain, [&](const auto& allowed) { return allowed->name == model.name; }))
    return std::nullopt;
  std::vector<std::string> names;
  for (const config::Restriction* restriction : plan_.placement.restrictions)
    names.push_back(restriction->name);
  return PassedOver{model.name, Reason::restriction, join(names)};
}

}  // namespace sluice::routing
