#pragma once

#include <span>
#include <vector>

#include "sluice/core/record.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::routing {

// For Reasons::chain.
std::string recorded_chain(const Plan& plan);

// Collects why one request did not use each model, for its row.
class SkippedModels {
 public:
  // The plan must outlive it.
  explicit SkippedModels(const Plan& plan) : plan_(plan) {}

  // A model keeps the first reason that it is given.
  void add(PassedOver model);

  // Records those that would have come before the model that is answering, or all of them if that is null.
  // The record's attempts must be the failed ones.
  void write_to(RequestRecord& record, const config::Model* answering) const;

 private:
  std::optional<PassedOver> by_stage() const;
  std::optional<PassedOver> reason_for(const config::Model& model, std::span<const AttemptRecord> failed,
                                       bool has_answer) const;

  const Plan& plan_;
  std::vector<PassedOver> models_;  // at most one for each model of the request's chains
};

}  // namespace sluice::routing
