#pragma once

#include <functional>

#include "../sql/sql.hpp"
#include "sluice/store/conversations.hpp"

namespace sluice::store {

void read_conversations(Database& database, const ConversationQuery& query,
                        const std::function<void(const Conversation&)>& visit);

ConversationRequests read_requests_of(Database& database, const Conversation& conversation,
                                      const RequestWindow& window);

}  // namespace sluice::store
