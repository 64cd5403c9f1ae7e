#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/config/models.hpp"
#include "sluice/core/provider_error.hpp"
#include "sluice/routing/standing.hpp"

namespace sluice::routing {

// One request's failed attempts, and the error that they add up to for its client.
class AttemptHistory {
 public:
  struct Entry {
    const config::Model* model;
    ProviderError error;
    bool translated;
  };
  // A model of the chain that is resting, or whose breaker is not closed.
  struct PausedModel {
    const config::Model* model;
    Standing standing;
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  bool empty() const { return entries_.empty(); }
  // The same attempts, without what their providers said.
  AttemptHistory without_quotes() const;
  // Empty if the model has not failed.
  std::string last_cause(const config::Model& model) const;

  // The provider's own refusal of the last attempt.
  Failure last_rejection() const { return rejection(entries_.back()); }
  // The error that makes an agent compact its conversation, if any model's window was too small.
  std::optional<Failure> overflow() const;
  // The error that the client can best act on. `over_budget` is used if no model could even be called.
  Failure explain(std::span<const PausedModel> paused, TimePoint now,
                  std::optional<Failure> over_budget) const;

 private:
  const Entry* first_of(ProviderErrorKind kind) const;
  std::optional<Failure> temporary_failure(std::span<const PausedModel> paused, TimePoint now) const;
  static Failure rejection(const Entry& entry);
  // "a: HTTP 529; b: no output in 20s"
  std::string summary(bool with_provider_words = true) const;

  std::vector<Entry> entries_;
};

}  // namespace sluice::routing
