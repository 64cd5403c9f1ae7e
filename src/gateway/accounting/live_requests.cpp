#include "traffic.hpp"

namespace sluice::gateway {

Traffic::Entry::Entry(Traffic& traffic, const RequestRecord& record, const limits::Claim& claim,
                      std::string_view model)
    : traffic_(traffic), record_(record), claim_(claim), model_(model) {
  const std::scoped_lock lock(traffic_.mutex_);
  place_ = traffic_.entries_.insert(traffic_.entries_.end(), this);
}

Traffic::Entry::~Entry() {
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.entries_.erase(place_);
}

void Traffic::Entry::set(Phase phase, std::string_view model) {
  const std::scoped_lock lock(traffic_.mutex_);
  phase_ = phase;
  model_ = model;
}

Traffic::Look Traffic::look(Admitter& admitter, std::size_t most) const {
  const WallTime now = WallClock::now();
  const std::scoped_lock lock(mutex_);
  Look look{.total = entries_.size()};
  look.oldest.reserve(std::min(most, entries_.size()));
  for (const Entry* entry : entries_) {
    if (look.oldest.size() == most) break;
    const RequestRecord& record = entry->record_;
    Sighting& sighting =
        look.oldest.emplace_back(Sighting{record.id, now - record.arrived, record.caller, record.route,
                                          std::string(entry->model_), entry->phase_});
    if (entry->phase_ != Phase::queued) continue;
    admitter.with([&](limits::Admission&, limits::Moment) {
      if (entry->claim_.verdict() == limits::Verdict::waiting)
        sighting.blocking_limit = limits::Admission::blocking_limit(entry->claim_);
    });
  }
  return look;
}

}  // namespace sluice::gateway
