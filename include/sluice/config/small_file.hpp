#pragma once

#include <filesystem>
#include <string>

#include "sluice/core/result.hpp"

namespace sluice::config {

struct FileError {
  std::string reason;
};

// The text of a file of at most 8 MiB, with LF line endings and no byte-order mark. A file whose mark names
// UTF-16 or UTF-32 is converted to UTF-8, and invalid code units are dropped. The bytes of any other
// file are kept, valid UTF-8 or not.
Result<std::string, FileError> read_small_file(const std::filesystem::path& file);

}  // namespace sluice::config
