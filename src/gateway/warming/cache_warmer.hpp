#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include "gateway/inference/conversation_store.hpp"
#include "gateway/warming/held_prompts.hpp"
#include "sluice/net/internal_exchange.hpp"

namespace sluice::gateway {

struct RefreshResult {
  // A postponed refresh is tried again while the cache lives. After the other two, the prompt is dropped.
  enum class Kind : std::uint8_t { renewed, postponed, refused, stopped };

  Kind kind = Kind::stopped;
  TimePoint sent;
};

// Makes savings::WarmingPolicy usable from all loops: it adds a lock, the clock, the held prompts, and a
// timer that starts their refreshes on one loop.
class CacheWarmer {
 public:
  using Send = std::function<net::Task<RefreshResult>(const HeldPrompt&, net::Exchange&)>;
  struct Holdings {
    std::size_t prompts = 0;
    std::size_t bytes = 0;
  };

  CacheWarmer(net::Loop& loop, ConversationStore& conversations, Send send);

  void configure(const config::Config& config);
  // Call it on the loop. It drops all prompts, and ends the refreshes in progress before it returns.
  void stop();
  bool is_on() const { return is_on_; }
  Holdings holdings();

  bool buys_long(const savings::WarmingTerms& terms);
  bool is_worth_refreshing(const savings::WarmingTerms& terms, const savings::IdlePrompt& prompt);

  void hold(const HeldPrompts::Prompt& prompt);
  // Once its turn has been answered.
  void schedule(const HeldPrompts::Prompt& prompt, TimePoint due);
  void drop(const HeldPrompts::Prompt& prompt);
  std::pair<HeldPrompts::Prompt, TimePoint> suspend(std::uint64_t thread);
  void drop_thread(std::uint64_t thread);

 private:
  static constexpr std::size_t most_at_once = 32;

  // Made at the first refresh, so that a daemon which warms nothing does not pay for it.
  struct Resources {
    net::MemoryBudget memory{std::size_t{256} << 20};
    net::WorkerPool workers;
  };

  // Of this node or another.
  void note_turn(const routing::ConversationState& state);
  void start_due_refreshes();
  net::Task<> refresh(HeldPrompts::Prompt prompt);

  net::Loop& loop_;
  ConversationStore& conversations_;
  Send send_;
  std::atomic<bool> is_on_ = false;

  std::mutex mutex_;
  savings::WarmingPolicy policy_;
  HeldPrompts prompts_;
  std::size_t limit_ = 0;
  TimePoint timer_due_ = never;
  bool has_stopped_ = false;

  // These are used only on the loop.
  net::Timer timer_;
  std::set<net::Exchange*> running_;
  std::unique_ptr<Resources> resources_;
};

}  // namespace sluice::gateway
