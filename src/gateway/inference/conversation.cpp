#include "conversation.hpp"

namespace sluice::gateway {

void keep(Memo<routing::ConversationState>& trails, const NamedTrail& named) {
  trails.put(named.name_and_opening, named.trail);
  if (!named.is_opening || !trails.get(named.name)) trails.put(named.name, named.trail);
}

Conversation::Conversation(Services& services, const dialect::Request& request, const Caller& caller,
                           std::uint64_t name)
    : services_(services),
      name_(name),
      name_and_opening_(name + routing::opening_hash(request.pieces) + 1),
      turn_(request, caller, earlier_trail()) {}

// Subagents and side requests may share a name, so the opening counts too. The name alone finds a
// conversation whose opening was rewritten.
std::optional<routing::ConversationState> Conversation::earlier_trail() const {
  const auto own = services_.trails.get(name_and_opening_);
  return own ? own : services_.trails.get(name_);
}

void Conversation::keep_trail() {
  if (!turn_.state()) return;
  const NamedTrail named{name_, name_and_opening_, turn_.is_opening(), *turn_.state()};
  keep(services_.trails, named);
  if (services_.cluster) services_.cluster->tell(trail_note(named, Clock::now()));
}

}  // namespace sluice::gateway
