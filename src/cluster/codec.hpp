#pragma once

#include <span>

#include "redis_connection.hpp"
#include "sluice/cluster/peer_message.hpp"
#include "sluice/limits/account_report.hpp"

// The arguments and replies of limits.lua, and notes, as bytes.
namespace sluice::cluster {

extern const std::string_view limits_script;

// Begins every key. The number changes with the layout, so that unlike versions never misread each other.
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
  bool is_prompt = true;

  auto operator<=>(const Peer&) const = default;
};

struct Answer {
  Duration clock{};  // Redis's, since 1970
  bool yes = false;  // the proposal is accepted; or, to a beat, there are no more changes
  std::vector<limits::AccountView> views;
  // Only to a beat.
  std::int64_t serial = 0;
  std::vector<Peer> peers;
};

std::string pack(const Identity& identity, Day today);
std::string pack(const limits::AccountReport& report);
std::string pack(const limits::Proposal::Part& part);
std::string pack(const PeerMessage& note);

// Each gives nothing for bytes of another shape.
std::optional<Answer> unpack_answer(const Reply& reply);
std::optional<PeerMessage> unpack_note(std::string_view bytes);

}  // namespace sluice::cluster
