#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "sluice/config/mcp.hpp"

namespace sluice::net {

class OwnedDescriptor {
 public:
  OwnedDescriptor() = default;
  explicit OwnedDescriptor(int number) : number_(number) {}
  OwnedDescriptor(OwnedDescriptor&& other) noexcept : number_(other.release()) {}
  OwnedDescriptor& operator=(OwnedDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~OwnedDescriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

using DescriptorPair = std::array<OwnedDescriptor, 2>;

struct Spawned {
  pid_t id = 0;                            // of the process and of its group
  std::array<OwnedDescriptor, 3> streams;  // non-blocking sockets to its input, output and error output
  OwnedDescriptor exit;                    // readable once it has ended
  DescriptorPair tether;                   // the kernel kills the group when these are closed
};

// Throws std::runtime_error with the cause.
Spawned spawn_process(const config::Command& command);

}  // namespace sluice::net
