#include "control_socket.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sluice::cli {

ControlSocket::ControlSocket(const std::filesystem::path& data_dir)
    : path_(std::filesystem::absolute(data_dir / "control.sock")) {
  constexpr std::size_t longest_socket_path = 100;
  if (path_.size() <= longest_socket_path) return;
  folder_ = ::open(data_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  path_ = "/proc/self/fd/" + std::to_string(folder_) + "/control.sock";
}

ControlSocket::~ControlSocket() {
  if (folder_ >= 0) ::close(folder_);
}

}  // namespace sluice::cli
