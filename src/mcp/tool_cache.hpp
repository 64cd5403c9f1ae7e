#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "sluice/core/time.hpp"
#include "sluice/mcp/tool.hpp"

namespace sluice::mcp {

// A server's last list of tools, and the requests to refresh it. Requests are numbered, and one fetch
// completes all that were made before it began. It does no I/O; time is an argument.
class ToolCache {
 public:
  // A list is not fetched again sooner, unless the server says that it has changed.
  static constexpr Duration shortest_lifetime = 1s;

  // Null until the first fetch succeeds. It is kept when the server crashes.
  const ToolListPtr& tools() const { return tools_; }
  TimePoint fetched_at() const { return fetched_at_; }
  bool is_fresh(TimePoint now) const {
    return tools_ && now < fetched_at_ + std::max(lifetime_, shortest_lifetime);
  }

  void request_refresh(TimePoint now) {
    if (!is_refreshing()) requested_at_ = now;
    ++last_request_;
  }
  bool is_refreshing() const { return last_completed_ != last_request_; }
  std::uint64_t last_request() const { return last_request_; }
  bool has_completed(std::uint64_t request) const { return last_completed_ >= request; }
  // When the current or latest refresh was first requested.
  TimePoint requested_at() const { return requested_at_; }

  // Call it after each fetch, even a failed one, with the last_request() at which the fetch began.
  void complete(std::uint64_t request, TimePoint now) {
    last_completed_ = request;
    fetched_at_ = now;
  }
  void drop_requests() { last_completed_ = last_request_; }

  // Returns whether the list has changed.
  bool store(ToolList tools, Duration lifetime) {
    lifetime_ = lifetime;
    if (tools_ && *tools_ == tools) return false;
    tools_ = std::make_shared<const ToolList>(std::move(tools));
    return true;
  }

 private:
  ToolListPtr tools_;
  TimePoint fetched_at_;
  Duration lifetime_{};
  std::uint64_t last_request_ = 0;
  std::uint64_t last_completed_ = 0;
  TimePoint requested_at_;
};

}  // namespace sluice::mcp
