#pragma once

#include <span>

#include "redis_connection.hpp"
#include "sluice/cluster/peer_message.hpp"
#include "sluice/limits/account_report.hpp"

// The binary encoding of the arguments and replies of limits.lua, and of peer messages.
namespace sluice::cluster {

extern const std::string_view limits_script;

// The prefix of every Redis key. It holds a version of the layout, so that different versions of Sluice never
// misread each other's data.
std::string key_prefix(const config::RedisSettings& settings);

struct Identity {
  limits::NodeId node = 0;
  std::int64_t session = 0;  // new for each connection
  Duration lease{};
  bool adds_grants = true;
};

struct Peer {
  limits::NodeId node = 0;
  std::int64_t session = 0;
  bool is_responsive = true;

  auto operator<=>(const Peer&) const = default;
};

struct ScriptReply {
  Duration clock{};  // Redis's, since 1970
  bool ok = false;   // the proposal was accepted; for a heartbeat, no more changes remain
  std::vector<limits::AccountView> views;
  // Set only in the reply to a heartbeat.
  std::int64_t serial = 0;
  std::vector<Peer> peers;
};

std::string pack(const Identity& identity, Day today);
std::string pack(const limits::AccountReport& report);
std::string pack(const limits::Proposal::Part& part);
std::string pack(const PeerMessage& message);

// Each returns nothing for malformed input.
std::optional<ScriptReply> unpack_script_reply(const Reply& reply);
std::optional<PeerMessage> unpack_message(std::string_view bytes);

}  // namespace sluice::cluster
