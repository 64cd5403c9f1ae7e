#include "gateway/accounting/live_requests.hpp"

#include <algorithm>
#include <map>

namespace sluice::gateway {

LiveRequests::Entry::Entry(LiveRequests& list, const RequestRecord& record, std::string_view model)
    : list_(list), record_(record), model_(model) {
  const std::scoped_lock lock(list_.mutex_);
  place_ = list_.entries_.insert(list_.entries_.end(), this);
}

LiveRequests::Entry::~Entry() {
  const std::scoped_lock lock(list_.mutex_);
  list_.entries_.erase(place_);
}

void LiveRequests::Entry::set(Phase phase, std::string_view model, const limits::Claim* queued_claim) {
  const std::scoped_lock lock(list_.mutex_);
  phase_ = phase;
  model_ = model;
  queued_claim_ = queued_claim;
}

LiveRequests::Summary LiveRequests::summarise(const Entry& entry, WallTime now) const {
  const RequestRecord& record = entry.record_;
  Summary summary{record.id,    now - record.arrived,      record.caller,
                  record.route, std::string(entry.model_), entry.phase_};
  if (const limits::Claim* const claim = entry.queued_claim_) {
    admitter_.with([&](limits::Admission&, limits::Moment) {
      if (claim->verdict() == limits::Verdict::waiting)
        summary.blocking_limit = limits::Admission::blocking_limit(*claim);
    });
  }
  return summary;
}

LiveRequests::Listing LiveRequests::list(std::size_t most) const {
  using GroupKey = std::array<std::string_view, 4>;
  std::array<std::map<GroupKey, std::size_t>, phase_count> places_by_phase;
  const WallTime now = WallClock::now();
  const std::scoped_lock lock(mutex_);
  Listing listing{.total = entries_.size()};
  listing.oldest.reserve(std::min(most, entries_.size()));
  for (const Entry* entry : entries_) {
    if (listing.oldest.size() < most) listing.oldest.push_back(summarise(*entry, now));
    const auto phase = static_cast<std::size_t>(entry->phase_);
    ++listing.by_phase.at(phase);

    const Caller& caller = entry->record_.caller;
    const GroupKey key{caller.workspace, caller.user, caller.persona, entry->model_};
    auto& places = places_by_phase.at(phase);
    if (const auto found = places.find(key); found != places.end()) {
      ++listing.groups[found->second].count;
    } else if (places.size() < most) {
      places.emplace(key, listing.groups.size());
      listing.groups.push_back({summarise(*entry, now), 1});
    }
  }
  return listing;
}

}  // namespace sluice::gateway
