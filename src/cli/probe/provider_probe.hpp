#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis.hpp"

namespace sluice::cli {

// Checks one provider's connection, then each key, then each model. It makes free requests first, and a
// billed one only if those are inconclusive.
class ProviderProbe {
 public:
  struct Row {
    std::string subject;
    Finding finding;
  };

  ProviderProbe(const config::Config& config, const std::shared_ptr<const config::Provider>& provider,
                net::Client& client, net::Loop& loop);

  net::Task<> run();

  const config::Provider& provider() const { return provider_; }
  const std::vector<Row>& rows() const { return rows_; }
  std::size_t paid_trials() const { return paid_trials_; }

 private:
  net::Task<Finding> check_key(std::string_view key);
  net::Task<Finding> check_key_by_trial(std::string_view key);
  net::Task<Finding> check_model(const Candidate& candidate);
  net::Task<Finding> try_model(const Candidate& candidate, std::string_view key);

  bool is_listed(const Candidate& candidate) const;
  Finding connected() const;
  std::string key_subject(std::size_t index) const;

  const config::Config& config_;
  const config::Provider& provider_;
  std::vector<Candidate> candidates_;
  ProviderClient client_;
  std::optional<std::vector<std::string>> listed_;
  std::optional<bool> list_is_public_;
  std::optional<std::string> usable_key_;      // the first that did not fail; the models are checked with it
  std::map<const Candidate*, Finding> tried_;  // results with that key, so no model is billed twice
  std::vector<Row> rows_;
  std::size_t paid_trials_ = 0;
};

}  // namespace sluice::cli
