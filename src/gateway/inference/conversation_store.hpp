#pragma once

#include <optional>
#include <string>

#include "gateway/cluster/messages.hpp"
#include "gateway/shared_cache.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/record.hpp"
#include "sluice/routing/input_count.hpp"

namespace sluice::gateway {

// What Sluice remembers of recent conversations between their requests. Any thread may use it. In a cluster,
// each remember_ function also tells the other nodes, which call the matching import_ function.
class ConversationStore {
 public:
  // Call it before the loops run.
  void join_cluster(Broadcast broadcast) { broadcast_ = std::move(broadcast); }

  std::optional<std::string> workspace(std::uint64_t conversation) const {
    return workspaces_.get(conversation);
  }
  void remember_workspace(std::uint64_t conversation, const std::string& workspace);
  void import_workspace(std::uint64_t conversation, std::string workspace);

  std::optional<Location> location(std::uint64_t conversation) const { return locations_.get(conversation); }
  void remember_location(std::uint64_t conversation, const Location& location);
  void import_location(std::uint64_t conversation, Location location) {
    locations_.put(conversation, std::move(location));
  }

  // An overflow that came after the stream's 200 is kept for a while, so that the client's retry gets a real
  // 400. `content_hash` is a function, since it reads the whole conversation and is rarely needed.
  std::optional<Failure> overflow(std::uint64_t conversation, const auto& content_hash, TimePoint now) const {
    std::optional<LateOverflow> late = overflows_.get(conversation);
    if (!late || late->expires <= now || late->content_hash != content_hash()) return std::nullopt;
    return std::move(late->failure);
  }
  void remember_overflow(std::uint64_t conversation, std::uint64_t content_hash, Failure failure,
                         TimePoint now);
  void import_overflow(std::uint64_t conversation, std::uint64_t content_hash, Failure failure,
                       TimePoint found);

  std::optional<routing::ConversationState> state(std::uint64_t name, std::uint64_t name_and_opening) const;
  void remember_state(const KeyedState& keyed, TimePoint now);
  void import_state(const KeyedState& keyed);
  // Call it before the loops run. The listener gets each new state, of this node or another.
  void on_turn(std::function<void(const routing::ConversationState&)> listener) {
    on_turn_ = std::move(listener);
  }

  // `sent` is empty for a refresh that the provider refused. Neither changes the state of a later turn.
  void remember_refresh(const TurnKey& key, std::optional<TimePoint> sent);
  void import_refresh(const TurnKey& key, std::optional<TimePoint> sent);

  // Notes that a turn used these tools and this system prompt at a model, and returns when one last did.
  std::optional<TimePoint> note_prefix_use(std::uint64_t prefix_at_model, TimePoint now);

  std::optional<routing::InputCount> count(std::uint64_t history) const { return counts_.get(history); }
  void remember_count(std::uint64_t history, const routing::InputCount& count);
  void import_count(std::uint64_t history, const routing::InputCount& count) { counts_.put(history, count); }

 private:
  struct LateOverflow {
    std::uint64_t content_hash = 0;
    TimePoint expires;
    Failure failure;
  };

  Broadcast broadcast_;
  SharedCache<std::string> workspaces_;
  SharedCache<Location> locations_;
  SharedCache<LateOverflow> overflows_;
  SharedCache<routing::ConversationState> states_;
  SharedCache<routing::InputCount> counts_;
  SharedCache<std::optional<TimePoint>> prefix_uses_;
  std::function<void(const routing::ConversationState&)> on_turn_;
};

}  // namespace sluice::gateway
