#pragma once

#include <filesystem>
#include <string>

namespace sluice::cli {

// The path of the control socket in data_dir. A path too long for a socket address is replaced by one
// through /proc/self/fd, which is valid while this object lives.
class ControlSocket {
 public:
  explicit ControlSocket(const std::filesystem::path& data_dir);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

  const std::string& path() const { return path_; }

 private:
  int folder_ = -1;
  std::string path_;
};

}  // namespace sluice::cli
