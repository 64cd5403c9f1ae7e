#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "admitter.hpp"

namespace sluice::gateway {

// The requests under way, on all loops, for whoever wants to look.
class Traffic {
 public:
  enum class Phase : std::uint8_t {
    queued,     // at one of Sluice's limits
    sleeping,   // until a model's rest or back-off ends
    calling,    // no output yet
    answering,  // output has come
  };

  struct Sighting {
    std::string id;
    Duration age{};
    Caller caller;
    std::string route;
    std::string model;  // the one it is calling, or would most like to
    Phase phase = Phase::queued;
    std::optional<limits::BlockingLimit> blocking_limit;  // while it is queued
  };

  struct Look {
    std::vector<Sighting> oldest;
    std::size_t total = 0;
  };

  // Lists one request while it lives. What it is given must outlive it, and the record's id, caller and
  // route must not change.
  class Entry {
   public:
    Entry(Traffic& traffic, const RequestRecord& record, const limits::Claim& claim, std::string_view model);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    void set(Phase phase, std::string_view model);

   private:
    friend class Traffic;

    Traffic& traffic_;
    const RequestRecord& record_;
    const limits::Claim& claim_;
    std::string_view model_;
    Phase phase_ = Phase::queued;
    std::list<const Entry*>::iterator place_;
  };

  // Requests wait while it copies, hence `most`.
  Look look(Admitter& admitter, std::size_t most) const;

 private:
  mutable std::mutex mutex_;  // taken before the admitter's
  std::list<const Entry*> entries_;
};

}  // namespace sluice::gateway
