#include "../desk.hpp"

namespace sluice::gateway {

std::unique_ptr<Desk> open_admin_desk(Services& /*services*/, net::LoopGroup& /*loops*/) {
  return nullptr;
}

}  // namespace sluice::gateway
