#pragma once

#include <array>
#include <memory>

#include "fair_queue.hpp"
#include "sluice/limits/bucket.hpp"

namespace sluice::limits {

enum class GateKind : std::uint8_t { slots, requests, tokens, budget };

// One limit of one account, and those waiting for it.
struct Gate {
  Account& account;
  GateKind kind;
  std::unique_ptr<FairQueue> queue;  // only while somebody waits
  TimePoint refill = never;
  bool stirred = false;
};

// The live state of one scope. It outlasts any config: `limits` are those of the newest one seen.
struct Account {
  explicit Account(std::string scope_name) : name(std::move(scope_name)) {}

  Gate& gate(GateKind kind) { return gates.at(static_cast<std::size_t>(kind)); }
  bool has(GateKind kind) const;
  // When a request with so much input can pass: `never` if that takes a release. Not for the budget.
  TimePoint opens_at(GateKind kind, Tokens input) const;

  void set_limits(const Limits& next, std::uint64_t next_generation, TimePoint now);
  void take_request(std::int64_t count, TimePoint now);
  void take_tokens(Tokens count, TimePoint now);
  void reserve(const Charge& charge);
  void unreserve(const Charge& charge);

  // Forgetting it would change nothing.
  bool is_blank(Moment now);
  std::vector<Gauge> gauges(TimePoint now) const;
  Obstacle describe(GateKind kind, Tokens input) const;

  std::string name;
  Limits limits;
  std::optional<std::uint64_t> generation;  // of the config that `limits` are from
  std::size_t claims = 0;                   // that point to it
  std::int64_t in_flight = 0;
  Bucket requests;
  Bucket tokens;
  Spend spend;
  Charge reserved;
  std::array<Gate, 4> gates{{{*this, GateKind::slots},
                             {*this, GateKind::requests},
                             {*this, GateKind::tokens},
                             {*this, GateKind::budget}}};
};

}  // namespace sluice::limits
