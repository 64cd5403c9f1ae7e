#pragma once

#include "neutral/conversation.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/wire/splice.hpp"

// A provider caches the prefix up to each mark, and from each mark looks only 20 blocks back for one that
// it has. So a conversation gets four, unless its client set any:
//   - the last tool, and the end of the system text, which outlast a rewritten history;
//   - where the last turn ended, which hits however many blocks have come since;
//   - the end, for the next turn.
// A Chat request's tools get none, since relays differ on where it would go.
namespace sluice::dialect {

// Each returns false if the client had set marks. The first is for a Chat or Messages request that stays in
// its dialect.
bool add_cache_marks(const Request& request, wire::Splice& splice);
bool add_cache_marks(Conversation& conversation, Dialect provider);

void lengthen_cache_marks(wire::Json root, wire::Splice& splice);

}  // namespace sluice::dialect
