#pragma once

#include "reply.hpp"
#include "services.hpp"

namespace sluice::gateway {

// Answers GET /metrics. The text is made on another thread, so that no stream waits for it.
net::Task<> answer_scrape(Services& services, const Snapshot& snapshot, net::Waiter& waiter, Reply& reply);

}  // namespace sluice::gateway
