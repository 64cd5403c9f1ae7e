#pragma once

#include "sluice/core/record.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::gateway {

// What the requests under one /run/ID have cost.
struct RunFigures {
  std::int64_t open = 0;  // not yet counted in the rest
  std::int64_t requests = 0;
  std::int64_t failed = 0;
  std::int64_t estimated = 0;
  std::int64_t unpriced = 0;
  Money cost;
  Money saved;

  void add(const RequestRecord& request);

  // The body of GET /v1/runs/ID.
  std::string to_json() const;
  static RunFigures from_json(wire::Json json);
};

}  // namespace sluice::gateway
