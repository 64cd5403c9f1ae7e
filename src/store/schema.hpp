#pragma once

#include <string>

#include "sqlite.hpp"

namespace sluice::store {

inline constexpr const char* in_memory = ":memory:";

bool needs_migration(std::string path);

// Opens a database and brings its schema up to date. One from a newer Sluice is refused, untouched.
Database open_database(std::string path);

}  // namespace sluice::store
