#pragma once

#include <filesystem>
#include <string>

namespace sluice::store {

// Names a data directory's ledger to a cluster, for as long as that ledger lasts. It is made on first use.
// Throws StoreError.
std::string node_id(const std::filesystem::path& data_dir);

}  // namespace sluice::store
