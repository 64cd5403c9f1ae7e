#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "script.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/routing/fallback.hpp"
#include "world.hpp"

namespace sluice::replay {

// One recorded request on its way along the policy's chain. It follows gateway/chain.cpp, with a Script in
// place of the providers.
class Flight {
 public:
  // `wake` is called when it needs a step sooner than it said.
  Flight(World& world, RequestRecord recorded, std::function<void()> wake);
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;

  // Does all that is due now, and says when more will be. Nothing once it has ended and is tallied.
  std::optional<TimePoint> step();

 private:
  enum class Phase : std::uint8_t { arriving, choosing, queued, calling, leaving, ended };

  // What has become of the wait that the row has before its next attempt.
  struct Wait {
    enum class Stage : std::uint8_t { unasked, asked, kept, over };

    Stage stage = Stage::unasked;
    TimePoint since;
    std::string blocking_limit;
  };
  struct Queueing {
    std::vector<std::size_t> models;  // positions in the chain, the best first
    std::size_t accepted = 1;
    TimePoint since;
    TimePoint give_up_at;
  };
  struct Call {
    const AttemptRecord* role = nullptr;  // the recorded attempt that it plays
    const config::Model* model = nullptr;
    TimePoint started;

    TimePoint ends() const { return started + role->took; }
  };

  // flight.cpp. Those that return a time say when the flight is next due.
  TimePoint arrive();
  void follow(const config::Chain& chain);
  TimePoint choose();
  std::optional<std::size_t> next_recorded() const;
  bool is_passed_over(std::size_t position) const;
  void take_verdict();
  void drop_over_budget(std::size_t position);
  void run_out_of_models();
  limits::Option option_for(const config::Model& model) const;
  void fill(limits::Claim& claim) const;
  void refuse(ErrorCode code, const std::string& limit);
  void end(std::string_view outcome);

  // flight_waits.cpp
  std::optional<TimePoint> keep_recorded_wait(const std::vector<std::size_t>& models);
  std::optional<TimePoint> keep_last_back_off();
  bool has_failing_model() const;
  limits::Verdict probe(const config::Model& model);
  bool would_have_moved_on(const std::vector<std::size_t>& models, Duration waited);
  std::optional<TimePoint> end_recorded_wait();
  void join_queue(std::vector<std::size_t> models);
  TimePoint give_up_at(TimePoint since) const;
  TimePoint accepts_at(std::size_t option) const;
  TimePoint queue();

  // flight_calls.cpp
  void begin_call(const config::Model& model);
  TimePoint call();
  void begin_hedge();
  void drop_hedge();
  void end_call();
  void conclude(const Call& call, limits::Claim& claim);
  TimePoint after_calls();

  TimePoint now() const { return world_.now.time; }
  bool is_failing(const std::string& model) const {
    return world_.hindsight.is_failing(model, recorded_, *plan_.policy);
  }
  const config::Model& model_at(std::size_t position) const { return *fallback_->chain()[position]; }

  World& world_;
  const RequestRecord recorded_;
  const dialect::RequestSummary summary_;
  Script script_{recorded_};
  RequestRecord replayed_;  // as much of a row as a tally reads

  Phase phase_ = Phase::arriving;
  routing::Plan plan_;
  std::optional<routing::Fallback> fallback_;
  std::size_t first_choice_ = 0;
  bool is_too_long_ = false;  // for some model's window
  const config::Allowance* spent_allowance_ = nullptr;
  std::string spent_budget_;
  Wait wait_;
  limits::Claim claim_;
  Queueing queueing_;

  std::optional<Call> call_;
  std::optional<Call> hedge_;
  std::unique_ptr<limits::Claim> hedge_claim_;  // while the hedge runs
  std::optional<AttemptRecord> ending_;         // once the row's last attempt has been played
};

}  // namespace sluice::replay
