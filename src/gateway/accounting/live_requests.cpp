#include "gateway/accounting/live_requests.hpp"

#include <algorithm>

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

LiveRequests::Listing LiveRequests::list(std::size_t most) const {
  const WallTime now = WallClock::now();
  const std::scoped_lock lock(mutex_);
  Listing listing{.total = entries_.size()};
  listing.oldest.reserve(std::min(most, entries_.size()));
  for (const Entry* entry : entries_) {
    if (listing.oldest.size() == most) break;
    const RequestRecord& record = entry->record_;
    Summary& summary =
        listing.oldest.emplace_back(Summary{record.id, now - record.arrived, record.caller, record.route,
                                            std::string(entry->model_), entry->phase_});
    const limits::Claim* const claim = entry->queued_claim_;
    if (claim == nullptr) continue;
    admitter_.with([&](limits::Admission&, limits::Moment) {
      if (claim->verdict() == limits::Verdict::waiting)
        summary.blocking_limit = limits::Admission::blocking_limit(*claim);
    });
  }
  return listing;
}

}  // namespace sluice::gateway
