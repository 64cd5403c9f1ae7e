#pragma once

#include <sys/types.h>

#include <thread>
#include <vector>

#include "support/basics.hpp"

namespace sluice::test {

// A real PostgreSQL of the test's own, on a socket in a temporary folder. It dies with the test.
class Postgres {
 public:
  static constexpr std::string_view password = "a-dummy-database-password";
  static constexpr std::string_view absence = "PostgreSQL's server is not installed";

  static bool is_installed();

  Postgres();
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres();

  std::string url(std::string_view database = "postgres") const;
  // What psql prints for it, unaligned and without the last line break.
  std::string sql(const std::string& statements) const;

  // Ends it as a crash would.
  void kill();
  void start();
  // Its sockets stay open, and nothing answers on them.
  void freeze();
  void thaw();

 private:
  TempFolder folder_;
  pid_t id_ = 0;
  std::vector<pid_t> frozen_;
  std::jthread log_reader_;
};

}  // namespace sluice::test
