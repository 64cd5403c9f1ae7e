#pragma once

#include "notes.hpp"
#include "services.hpp"

namespace sluice::gateway {

void keep(Memo<routing::ConversationState>& trails, const NamedTrail& named);

// One request's turn, with its conversation's trail fetched and kept.
class Conversation {
 public:
  Conversation(Services& services, const dialect::Request& request, const Caller& caller, std::uint64_t name);

  routing::Turn& turn() { return turn_; }
  const routing::Turn& turn() const { return turn_; }
  void keep_trail();

 private:
  std::optional<routing::ConversationState> earlier_trail() const;

  Services& services_;
  std::uint64_t name_;
  std::uint64_t name_and_opening_;
  routing::Turn turn_;
};

}  // namespace sluice::gateway
