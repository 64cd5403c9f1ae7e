#pragma once

#include <mutex>

#include "sluice/limits/cluster_admission.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::gateway {

// Admission for all loops: a short lock, the clocks, and one timer for the buckets' refills.
class Admitter {
 public:
  Admitter(net::Loop& timer_loop, const config::Config& config);

  // Runs `work(admission, now)` under the lock.
  template <class Work>
  void with(Work&& work) {
    const std::scoped_lock lock(mutex_);
    std::forward<Work>(work)(admission_, limits::Moment{Clock::now(), calendar_.day_of(WallClock::now())});
    if (admission_.next_refill() < timer_due_) wake_earlier();
    if (on_news_ && cluster_admission_->take_flush_request()) on_news_();
  }

  // Makes it one node of a cluster, before the first request.
  void share(limits::ClusterAdmission::Options terms);
  // Called under the lock, when there is something for the cluster. An empty one ends the calls.
  void on_news(std::function<void()> callback);

 private:
  void wake_earlier();

  std::mutex mutex_;
  limits::Admission admission_;
  std::optional<limits::ClusterAdmission> cluster_admission_;
  std::function<void()> on_news_;
  Calendar calendar_;
  net::Loop& timer_loop_;
  net::Timer timer_;
  TimePoint timer_due_ = never;
};

// A request's slots and its budget reservation. Whatever it still holds goes back when it is destroyed.
class Lease {
 public:
  struct Outcome {
    limits::Verdict verdict = limits::Verdict::none;  // still `waiting` if time ran out or the client left
    std::size_t option = 0;
    bool paused = false;
    limits::BlockingLimit blocking_limit;  // what it was waiting for
    bool is_cut_off = false;  // it did not wait, since Redis is away and the config says to refuse
  };

  explicit Lease(Admitter& admitter) : admitter_(admitter) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { release(); }

  // To be filled in before acquire(), and not touched during it.
  limits::Claim& claim() { return claim_; }

  struct Terms {
    TimePoint since;       // the first option is accepted from then,
    Duration patience;     // and one more after each of these
    TimePoint pause_at;    // returns then, if still waiting
    TimePoint give_up_at;  // accepts any option then, and returns
  };
  net::Task<Outcome> acquire(net::Waiter& waiter, Terms terms);
  // For the claim's first option.
  bool is_over_budget();
  void settle(const limits::Charge& used);
  void give_back_unused();
  void release();

 private:
  // How far one acquire() has come.
  struct Progress {
    std::size_t accepted = 1;
    TimePoint next_accepted_at;
    TimePoint wake_at;
  };

  // Nothing while it is to wait on.
  std::optional<Outcome> ask(limits::Admission& admission, limits::Moment now, const Terms& terms,
                             net::Waiter& waiter, Progress& progress);

  Admitter& admitter_;
  limits::Claim claim_;
  bool has_asked_ = false;  // a request with no limits never takes the lock
};

}  // namespace sluice::gateway
