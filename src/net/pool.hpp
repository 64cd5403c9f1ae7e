#pragma once

#include <list>
#include <memory>

#include "message_reader.hpp"
#include "sluice/net/client.hpp"

namespace sluice::net {

// A connection to a server.
struct Link {
  Link(Loop& loop, Origin to, const SocketAddress& address)
      : origin(std::move(to)), socket(loop, address), reader(MessageReader::Kind::response, socket, loop) {}

  Origin origin;
  Socket socket;
  MessageReader reader;
  TimePoint idle_since;
};

// One loop's idle connections. One that the server closes leaves at once.
class Pool {
 public:
  static constexpr std::size_t most_idle = 512;
  // Shorter than servers usually keep an idle connection, and longer than most of an agent's tool calls.
  static constexpr Duration longest_idle = 30s;

  explicit Pool(Loop& loop);

  std::unique_ptr<Link> take(const Origin& origin);
  // The end of its response's framing may still be on its way.
  void give(std::unique_ptr<Link> link);

 private:
  using Links = std::list<std::unique_ptr<Link>>;

  void check(Links::iterator entry);
  void expire();

  Links idle_;  // oldest first
  Timer expiry_;
  TimePoint next_expiry_ = never;
};

}  // namespace sluice::net
