#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>

#include "sluice/core/record.hpp"
#include "sluice/store/report.hpp"

namespace sluice::replay {

// Values by name. Callers choose some of the names, so past `most_names` new ones share "(others)".
template <class Value>
class Named {
 public:
  static constexpr std::size_t most_names = 10'000;

  Value& operator[](const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    return values_[values_.size() < most_names ? name : "(others)"];
  }
  // A name that is not there has the zero value.
  Value of(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? Value{} : found->second;
  }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }
  bool operator==(const Named&) const = default;

 private:
  std::map<std::string, Value> values_;
};

// The outcome of a request that was refused, and that the policy lets through. Its cost cannot be known.
inline constexpr std::string_view admitted = "admitted";

// Whether it is one of the outcomes that routes, keys and limits decide.
bool is_refusal(std::string_view outcome);

// What became of the traffic under one config. It counts as a report does.
struct Tally {
  // Every request waits a moment for a lock.
  static constexpr Duration shortest_wait = 10ms;

  void add(const RequestRecord& request);
  std::int64_t refused() const;

  store::Figures total;
  Named<store::Figures> routes;
  Named<store::Figures> models;
  Named<std::int64_t> outcomes;  // of clients' requests
  store::Figures refreshes;      // which the other figures include
  std::int64_t delayed = 0;
  Duration waited{};
  Duration longest_wait{};
};

struct Comparison {
  Tally actual;
  Tally replayed;
  Named<std::int64_t> refused_by;   // the limits that refused requests in the replay
  std::int64_t moved = 0;           // requests that ended on another model
  Money cold_cache_cost;            // what those paid for input that had been read from a cache
  std::int64_t without_demand = 0;  // rows from before the ledger kept what routing was given
  std::optional<Day> detail_since;  // set if retention has removed the period's earlier rows
};

void write_table(std::ostream& out, const Comparison& comparison);
void write_json(std::ostream& out, const Comparison& comparison);

}  // namespace sluice::replay
