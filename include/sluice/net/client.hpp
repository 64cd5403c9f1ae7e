#pragma once

#include <memory>
#include <vector>

#include "sluice/net/loop_group.hpp"

namespace sluice::net {

class ConnectionPool;
class Resolver;

// What calls share: the resolver, and a pool of idle connections for each loop. Destroy it after the loops
// have stopped.
class Client {
 public:
  explicit Client(LoopGroup& loops);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  Resolver& resolver() const { return *resolver_; }
  ConnectionPool& pool_of(const Loop& loop) const { return *pools_[loop.index()]; }

 private:
  std::unique_ptr<Resolver> resolver_;
  std::vector<std::unique_ptr<ConnectionPool>> pools_;
};

}  // namespace sluice::net
