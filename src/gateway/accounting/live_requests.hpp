#pragma once

#include <array>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "gateway/accounting/admitter.hpp"
#include "sluice/core/record.hpp"

namespace sluice::gateway {

// The requests in progress on all loops, for the dashboard.
class LiveRequests {
 public:
  enum class Phase : std::uint8_t {
    queued,     // at one of Sluice's limits
    sleeping,   // until a model's rest or back-off ends
    calling,    // no output yet
    answering,  // output has come
  };

  static constexpr std::size_t phase_count = 4;

  struct Summary {
    std::string id;
    Duration age{};
    Caller caller;
    std::string route;
    std::string model;  // the one that it is calling, or its first choice
    Phase phase = Phase::queued;
    std::optional<limits::BlockingLimit> blocking_limit;  // while it is queued
  };

  // The requests of one workspace, user and persona that are in the same phase on the same model.
  struct Group {
    Summary oldest;
    std::int64_t count = 0;
  };

  struct Listing {
    std::vector<Summary> oldest;
    std::vector<Group> groups;  // the oldest first
    std::array<std::int64_t, phase_count> by_phase{};
    std::size_t total = 0;
  };

  // Lists one request for as long as it exists. Other threads read the record's id, caller and route, so
  // those must not change.
  class Entry {
   public:
    Entry(LiveRequests& list, const RequestRecord& record, std::string_view model);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    // The model's name and the claim must stay valid until the next call.
    void set(Phase phase, std::string_view model, const limits::Claim* queued_claim = nullptr);

   private:
    friend class LiveRequests;

    LiveRequests& list_;
    const RequestRecord& record_;
    const limits::Claim* queued_claim_ = nullptr;
    std::string_view model_;
    Phase phase_ = Phase::queued;
    std::list<const Entry*>::iterator place_;
  };

  explicit LiveRequests(Admitter& admitter) : admitter_(admitter) {}

  // Gives `most` requests, and as many groups in each phase. Requests wait while it copies, so keep that
  // small.
  Listing list(std::size_t most) const;

 private:
  Summary summarise(const Entry& entry, WallTime now) const;

  Admitter& admitter_;
  mutable std::mutex mutex_;  // taken before the admitter's
  std::list<const Entry*> entries_;
};

}  // namespace sluice::gateway
