#pragma once

#include <functional>
#include <string>

#include "sluice/cluster/peer_message.hpp"
#include "sluice/config/config.hpp"
#include "sluice/limits/disabled_list.hpp"
#include "sluice/limits/health.hpp"
#include "sluice/routing/input_count.hpp"
#include "sluice/routing/turn.hpp"

namespace sluice::gateway {

// What the nodes of a cluster tell each other about providers and conversations. Messages hold hashes, counts
// and names, and never a conversation's text.

class ConversationStore;
class DisabledStore;
class MarkStore;
class ModelHealth;

// The parts of a node that send and take messages.
struct SharedState {
  ModelHealth& health;
  ConversationStore& conversations;
  DisabledStore& disabled;
  MarkStore& marks;
};

// Sends a message to the other nodes. It is empty on a single node.
using Broadcast = std::function<void(cluster::PeerMessage)>;

// A conversation's state, and the keys under which it is stored.
struct KeyedState {
  std::uint64_t name = 0;
  std::uint64_t name_and_opening = 0;
  bool is_opening = false;
  routing::ConversationState state;
};

// One turn of a conversation, under the keys of its state.
struct TurnKey {
  std::uint64_t name = 0;
  std::uint64_t name_and_opening = 0;
  std::uint64_t thread = 0;
  std::uint64_t turn = 0;
};

// Where a conversation works, for those of its requests that do not say. Each is empty if it is not known.
struct Location {
  static constexpr std::size_t longest_directory = 512;

  std::string repository;
  std::string directory;  // kept only where the config has restrictions

  bool operator==(const Location&) const = default;
};

cluster::PeerMessage rest_message(const config::Model& model, limits::Health::KeyId key, Duration rest);
cluster::PeerMessage key_message(std::uint64_t moved_conversation, limits::Health::KeyId key);
cluster::PeerMessage workspace_message(std::uint64_t conversation, std::string workspace);
cluster::PeerMessage overflow_message(std::uint64_t conversation, std::uint64_t content_hash);
cluster::PeerMessage state_message(const KeyedState& keyed, TimePoint now);
cluster::PeerMessage refresh_message(const TurnKey& key, bool was_refused);
cluster::PeerMessage count_message(std::uint64_t history, const routing::InputCount& count);
cluster::PeerMessage disabled_message(std::string scope, limits::DisabledList::Entry entry);
cluster::PeerMessage location_message(std::uint64_t conversation, const Location& location);
cluster::PeerMessage marks_message(std::vector<std::uint64_t> users_and_marks);
// A node that has connected asks what it has missed.
cluster::PeerMessage connected_message();

// Applies another node's message. One of a kind or shape that this version does not know is ignored.
void import_message(const cluster::PeerMessage& message, TimePoint written, const config::Config& config,
                    const SharedState& state);

}  // namespace sluice::gateway
