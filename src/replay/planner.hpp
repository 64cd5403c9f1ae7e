#pragma once

#include <map>
#include <set>

#include "sluice/routing/stage_move.hpp"
#include "sluice/store/access.hpp"

namespace sluice::replay {

// Puts a row's question to the daemon's router.
class Planner {
 public:
  // `issued` is oldest first.
  Planner(config::Config policy, const config::Catalogue& current,
          const std::vector<store::IssuedKey>& issued);

  const config::Config& config() const { return config_; }
  // Null if it had none, or the policy no longer has it.
  const config::Key* key_of(const RequestRecord& request) const;
  // Under the policy. Where the key is not known, it is the one that was recorded.
  std::string team_of(const RequestRecord& request) const;
  Result<routing::Plan> plan(const RequestRecord& request,
                             const std::optional<routing::StageMove>& move = {}) const;

 private:
  struct Issue {
    WallTime created;
    config::Key key;
  };

  routing::Affinity affinity_of(const RequestRecord& request) const;

  config::Config config_;
  std::set<std::string>
      dealt_alike_;  // the models whose deployments and weights the policy leaves as they are
  bool matches_headers_ = false;
  std::map<std::string, std::vector<Issue>> issued_;  // a revoked key's name may be used again
};

}  // namespace sluice::replay
