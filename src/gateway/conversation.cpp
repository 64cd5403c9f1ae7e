#include "conversation.hpp"

namespace sluice::gateway {

Conversation::Conversation(Memo<routing::Trail>& trails, const dialect::Request& request,
                           const Caller& caller, std::uint64_t name)
    : trails_(trails),
      name_(name),
      name_and_opening_(name + routing::opening_hash(request.pieces) + 1),
      turn_(request, caller, earlier_trail()) {}

// Subagents and side requests may share a name, so the opening counts too. The name alone finds a
// conversation whose opening was rewritten.
std::optional<routing::Trail> Conversation::earlier_trail() const {
  const auto own = trails_.get(name_and_opening_);
  return own ? own : trails_.get(name_);
}

void Conversation::keep_trail() {
  if (!turn_.trail()) return;
  trails_.put(name_and_opening_, *turn_.trail());
  if (!turn_.is_opening() || !trails_.get(name_)) trails_.put(name_, *turn_.trail());
}

}  // namespace sluice::gateway
