#pragma once

#include "sluice/cluster/peer_message.hpp"
#include "sluice/limits/health.hpp"
#include "sluice/routing/turn.hpp"

// What the nodes of a cluster tell each other of providers and conversations: hashes, counts and names,
// and never what was said.
namespace sluice::gateway {

struct Services;

// A trail, and the names under which it is found.
struct NamedTrail {
  std::uint64_t name = 0;
  std::uint64_t name_and_opening = 0;
  bool is_opening = false;
  routing::ConversationState trail;
};

cluster::PeerMessage rest_note(const config::Model& model, limits::Health::KeyId key, Duration rest);
cluster::PeerMessage key_note(std::uint64_t moved_conversation, limits::Health::KeyId key);
cluster::PeerMessage workspace_note(std::uint64_t conversation, std::string workspace);
cluster::PeerMessage overflow_note(std::uint64_t conversation, std::uint64_t content_hash);
cluster::PeerMessage trail_note(const NamedTrail& named, TimePoint now);

// A note of a kind or shape that this version does not know is ignored.
void hear(Services& services, const cluster::PeerMessage& note, TimePoint written);

}  // namespace sluice::gateway
