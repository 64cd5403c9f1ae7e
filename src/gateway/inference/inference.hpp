#pragma once

#include "conversation.hpp"
#include "desk.hpp"
#include "lane.hpp"
#include "observer.hpp"
#include "reply.hpp"
#include "request_log.hpp"
#include "services.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/fallback.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::gateway {

// One request for a model, from its body to its row in the ledger. run() tells the story.
class Inference {
 public:
  Inference(Services& services, const Visit& visit, const config::Key* key);

  net::Task<> run(dialect::Endpoint endpoint);

 private:
  using Refusal = std::optional<Failure>;

  // What is needed only until the commit point. An open stream keeps none of it.
  struct Pending {
    net::MemoryClaim memory;
    dialect::Request request;
  };

  // inference.cpp
  net::Task<Refusal> receive(dialect::Endpoint endpoint);
  void identify();
  Refusal plan();
  Refusal guard_against_loops();
  net::Task<> deliver();
  net::Task<> count_tokens();
  void refuse(const Failure& failure);
  void conclude(const Attempt& attempt, Lease& lease);
  void note_answer();
  void record(int status, std::string_view outcome);
  Failure cancellation() const;
  std::uint64_t conversation_key() const;
  std::uint64_t content_hash() const;

  // chain.cpp
  net::Task<Refusal> first_answer();
  void fill_claim(limits::Claim& claim) const;
  net::Task<Refusal> follow(routing::Fallback& fallback);
  void drop_unfit_models(routing::Fallback& fallback);
  net::Task<> sleep(routing::Fallback::Sleep sleep, const HealthBoard::View& seen);
  bool drop_unaffordable_models(routing::Fallback& fallback);
  void drop_over_budget(routing::Fallback& fallback, std::size_t position);
  limits::Option option_for(const config::Model& model) const;
  net::Task<Refusal> admit_and_try(routing::Fallback& fallback, routing::Fallback::Try step);
  Duration wait_left() const { return std::max(Duration::zero(), plan_.policy->max_wait - record_.waited); }

  // try_model.cpp
  net::Task<> try_model(routing::Fallback& fallback, std::size_t position);
  std::optional<AdmittedAttempt> prepare_attempt(routing::Fallback& fallback, std::size_t position,
                                                 Lease& lease, net::Waiter& waiter);
  net::Task<> judge(routing::Fallback& fallback, AdmittedAttempt& admitted);
  void note_in_flight(std::initializer_list<const Attempt*> attempts);
  const BreakerPolicy* breaker_for(const ProviderError& fault) const;
  dialect::Target target_for(const config::Model& model, const HealthBoard::Pass& pass) const;

  // race.cpp
  net::Task<> race(routing::Fallback& fallback, std::size_t position);
  net::Task<> start_hedge(routing::Fallback& fallback, std::size_t slow);
  net::Task<> award(routing::Fallback& fallback, Lane& ahead, Lane& other);
  void with_hedge_allowance(const auto& work) {
    services_.hedges_of_route.update(stable_hash(record_.route), work);
  }

  Services& services_;
  const Snapshot& snapshot_;
  net::Exchange& exchange_;
  Reply& reply_;
  const config::Key* key_;
  TimePoint arrived_ = Clock::now();
  RequestRecord record_;
  LogNotes notes_;
  dialect::RequestSummary summary_;
  std::optional<Pending> pending_;
  std::optional<Conversation> conversation_;
  routing::Plan plan_;
  Lease lease_;
  std::optional<Traffic::Entry> listing_;
  Observer observer_{services_, snapshot_, exchange_.request()};
  const config::Allowance* spent_allowance_ = nullptr;  // one that was too low, and has over_budget
  Duration waited_for_attempt_{};
  std::optional<TimePoint> queued_since_;  // for this attempt
  std::unique_ptr<Race> race_;
  std::unique_ptr<Attempt> attempt_;  // the one that answers,
  Lease* answering_lease_ = &lease_;  // and what it holds
};

}  // namespace sluice::gateway
