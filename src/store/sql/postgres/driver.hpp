#pragma once

#include "../sql.hpp"
#include "connection.hpp"

namespace sluice::store::postgres {

// Text that PostgreSQL would refuse is stored with "?" for each invalid byte.
Database database_on(std::shared_ptr<Connection> connection);

}  // namespace sluice::store::postgres
