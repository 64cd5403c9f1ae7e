#pragma once

#include <algorithm>

#include "sluice/core/limits.hpp"

namespace sluice::limits {

// A token bucket whose whole state is the time at which it will be full, so it needs no refilling.
// It may go below empty, and when full it admits any amount.
class Bucket {
 public:
  struct Shape {
    Rate rate;
    std::int64_t capacity = 0;

    Duration time_to_earn(std::int64_t amount) const {
      const WideInteger nanos = WideInteger{amount} * rate.period.count() / rate.count;
      return Duration(static_cast<std::int64_t>(
          std::clamp<WideInteger>(nanos, -longest_duration.count(), longest_duration.count())));
    }
    // The largest debt (the time until the bucket is full) at which it still admits `amount`.
    Duration most_debt_for(std::int64_t amount) const {
      return std::max(Duration::zero(), time_to_earn(capacity) - time_to_earn(amount));
    }
  };

  TimePoint ready_at(const Shape& shape, std::int64_t amount) const {
    return full_at_ - shape.most_debt_for(amount);
  }

  // A negative amount is a refund.
  void take(const Shape& shape, std::int64_t amount, TimePoint now) {
    full_at_ = std::min(std::max(full_at_, now) + shape.time_to_earn(amount), now + longest_duration);
  }

  // Changes the rate. The missing amount stays the same, and refills at the new rate.
  void reshape(const Shape& from, const Shape& to, TimePoint now) {
    if (is_full(now) || from.rate == to.rate) return;
    const auto seconds_each = [](const Rate& rate) {
      return to_seconds(rate.period) / static_cast<double>(rate.count);
    };
    const double missing = to_seconds(full_at_ - now) / seconds_each(from.rate);
    full_at_ = now + from_seconds(missing * seconds_each(to.rate)).value_or(longest_duration);
  }

  // Whole units. Negative while it is overdrawn.
  std::int64_t level(const Shape& shape, TimePoint now) const {
    if (is_full(now)) return shape.capacity;
    const WideInteger period = shape.rate.period.count();
    const WideInteger missing =
        (WideInteger{(full_at_ - now).count()} * shape.rate.count + period - 1) / period;
    return shape.capacity - static_cast<std::int64_t>(missing);
  }

  bool is_full(TimePoint now) const { return full_at_ <= now; }
  Duration debt(TimePoint now) const { return std::max(Duration::zero(), full_at_ - now); }
  void set_debt(Duration debt, TimePoint now) { full_at_ = now + debt; }

 private:
  TimePoint full_at_;
};

}  // namespace sluice::limits
