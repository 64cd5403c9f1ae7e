#pragma once

#include <string>

#include "../sql/sql.hpp"

namespace sluice::store {

inline constexpr const char* in_memory = ":memory:";

bool needs_migration(const std::string& path);

// Opens a database and brings its schema up to date. One from a newer Sluice is refused, untouched.
Database open_database(const std::string& path);

}  // namespace sluice::store
