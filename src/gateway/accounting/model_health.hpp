#pragma once

#include <mutex>

#include "sluice/cluster/peer_message.hpp"
#include "sluice/limits/health.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::gateway {

// The models' health for all loops: a short lock, the clock, and the log lines that an operator needs.
class HealthBoard {
 public:
  struct View {
    std::vector<routing::Standing> standings;
    TimePoint at;
    std::uint64_t probes_ended = 0;
  };

  // Leave to make one call. If it is dropped unreported, the call says nothing about the model.
  class Pass {
   public:
    Pass(HealthBoard& board, config::ModelPtr model, limits::Health::Permit pass)
        : board_(&board), model_(std::move(model)), pass_(pass) {}
    Pass(Pass&& other) noexcept
        : board_(std::exchange(other.board_, nullptr)), model_(std::move(other.model_)), pass_(other.pass_) {}
    Pass& operator=(Pass&&) = delete;
    ~Pass();

    std::string_view provider_key() const;
    void answered();
    // Returns whether the provider's pool has another key worth trying.
    bool failed(const ProviderError& fault, const BreakerPolicy* breaker);

   private:
    void report(limits::Health::Change change, const ProviderError& fault) const;

    HealthBoard* board_;
    config::ModelPtr model_;
    limits::Health::Permit pass_;
  };

  View view(const config::Chain& chain);
  // How long its breaker has been open, if it is.
  std::optional<Duration> down_for(const config::Model& model);
  bool may_retry(const config::Model& model);
  std::optional<Pass> begin(const config::ModelPtr& model, std::uint64_t conversation);
  void lift_demotions();

  // In a cluster, rests and conversations' keys go to the other nodes, and theirs come in.
  void share(std::function<void(cluster::PeerMessage)> tell) { tell_ = std::move(tell); }
  void rest(const config::Model& model, limits::Health::KeyId key, TimePoint until);
  void keep_key(std::uint64_t moved_conversation, limits::Health::KeyId key);

  // Has the waiter signalled when a probe ends. False if one has ended since `seen` was taken.
  bool watch_probes(const View& seen, net::Waiter& waiter);

 private:
  static constexpr std::size_t most_watchers = 100'000;

  void end_probe();

  std::function<void(cluster::PeerMessage)> tell_;
  std::mutex mutex_;
  limits::Health health_;
  std::uint64_t probes_ended_ = 0;
  std::vector<std::function<void()>> watchers_;
};

}  // namespace sluice::gateway
