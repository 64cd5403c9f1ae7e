#pragma once

#include <string>

#include "gateway/cluster/messages.hpp"
#include "sluice/net/message.hpp"
#include "sluice/savings/warming_policy.hpp"

namespace sluice::gateway {

// A conversation's last request as its client sent it, kept in memory so that it can be sent again.
struct HeldPrompt {
  net::MessageHead head;
  dialect::Request request;
  std::string user;
  std::uint64_t thread = 0;

  // The rest is set once the turn has been answered.
  TurnKey key;
  config::Stage stage = config::Stage::exploring;
  std::string deployment;
  std::uint64_t provider_key = 0;  // its hash
  savings::IdlePrompt idle;

  std::size_t size() const {
    constexpr std::size_t room_for_the_rest = 4096;
    std::size_t bytes = request.body.size() + request.body.spare() + request.index_size() +
                        head.target.size() + room_for_the_rest;
    for (std::size_t i = 0; i < head.headers.size(); ++i)
      bytes += head.headers[i].name.size() + head.headers[i].value.size();
    return bytes;
  }
};

}  // namespace sluice::gateway
