#pragma once

#include <string>

#include "sql.hpp"

namespace sluice::store {

// The file must exist.
Database open_sqlite(std::string path);

}  // namespace sluice::store
