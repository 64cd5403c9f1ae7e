#pragma once

#include "../commands.hpp"
#include "run_lock.hpp"

namespace sluice::cli {

// The daemon on this machine that a run goes through. If none runs, this starts one, which stops when the
// last of these objects is gone, in whichever process. A daemon that was started in another way is left
// running.
class SharedDaemon {
 public:
  // Throws if the daemon cannot start, or if one runs with another config or cap.
  SharedDaemon(const Common& common, const ServeOptions& flags);

  const config::Config& config() const { return config_; }
  config::BaseUrl url() const;
  config::TlsFiles tls_files() const;
  bool is_new() const { return is_new_; }
  std::filesystem::path log_file() const { return config_.data_dir / "run.log"; }

 private:
  // Takes on the address of the daemon on the data_dir. False if there is none.
  bool find_running();
  void check_running(const ServeOptions& flags) const;
  void start(const Common& common, const ServeOptions& flags);

  config::Config config_;
  std::optional<FileLock> run_lock_;
  bool is_new_ = false;
};

}  // namespace sluice::cli
