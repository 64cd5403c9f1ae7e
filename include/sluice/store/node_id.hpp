#pragma once

#include <filesystem>
#include <string>

namespace sluice::store {

// The id of a data directory's ledger in a cluster. It is generated on first use, and never changes. Throws
// StoreError.
std::string node_id(const std::filesystem::path& data_dir);

}  // namespace sluice::store
