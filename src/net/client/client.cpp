#include "sluice/net/client.hpp"

#include "connection_pool.hpp"
#include "resolver.hpp"

namespace sluice::net {

Client::Client(LoopGroup& loops) : resolver_(std::make_unique<Resolver>()) {
  for (std::size_t i = 0; i < loops.size(); ++i) pools_.push_back(std::make_unique<ConnectionPool>(loops[i]));
}

Client::~Client() = default;

}  // namespace sluice::net
