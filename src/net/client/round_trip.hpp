#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "../message_reader.hpp"
#include "sluice/net/call.hpp"

namespace sluice::net {

// Writes a request and reads the head of its final response. A server may refuse a request before it has
// read all of it, so this reads while it writes. `was_sent` becomes true when the last byte has been written.
Task<std::optional<CallError>> round_trip(Socket& socket, MessageReader& reader, Waiter& waiter,
                                          std::span<std::string_view> request, TimePoint deadline,
                                          bool& was_sent);

// For a wait that ended without a signal.
CallError interrupted(Wake wake);
// For a read that failed.
CallError broken(const Socket& socket, const MessageReader& reader);

}  // namespace sluice::net
