#pragma once

#include <atomic>
#include <mutex>

#include "admitter.hpp"
#include "sluice/core/record.hpp"
#include "sluice/store/ledger.hpp"

namespace sluice::gateway {

// Takes limits and spend from one config to the next. A request settles only with the budgets of its own
// config, so a new budget starts from the ledger, and is then charged for the older requests that end
// later. The ledger's serial numbers tell the two apart, so that each request counts once.
class Handover {
 public:
  using ConfigPtr = std::shared_ptr<const config::Config>;

  Handover(ConfigPtr first, Admitter& admitter, store::Ledger& ledger);

  // Waits for the ledger, so call it off the loops. If it throws, nothing has changed.
  void move_to(const ConfigPtr& next, std::uint64_t generation);

  // For each request, just after the ledger gave its record that serial number.
  void recorded(const config::Config& own, const RequestRecord& request, std::uint64_t serial) {
    if (&own != latest_) charge_late(own, request, serial);
  }

 private:
  struct LateCharge {
    std::uint64_t serial;
    std::string scope;
    limits::Charge charge;
  };
  // While the ledger is being read. A reload that meets more is refused.
  static constexpr std::size_t most_held = 200'000;

  void charge_late(const config::Config& own, const RequestRecord& request, std::uint64_t serial);
  void announce(const ConfigPtr& next);
  std::optional<store::SpendCount> count_spend();
  void start_new_budgets(const store::SpendCount& count, limits::Admission& admission, limits::Moment now);

  Admitter& admitter_;
  store::Ledger& ledger_;
  std::atomic<const config::Config*> latest_;

  std::mutex mutex_;
  ConfigPtr current_;
  ConfigPtr next_;  // only while the ledger is being read
  std::vector<LateCharge> held_;
  std::uint64_t counted_up_to_ = 0;
};

}  // namespace sluice::gateway
