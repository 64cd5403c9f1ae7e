#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sluice/core/result.hpp"
#include "sluice/net/origin.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::net {

class Resolver;
class Socket;

// Bytes to and from a server that does not speak HTTP. Reading and writing do what they can at once; when
// one would block, the waiter is signalled once it is worth trying again. Each error is a phrase for a log.
class Stream {
 public:
  explicit Stream(Waiter& waiter);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // It may be called again, for a new connection.
  Task<std::optional<std::string>> connect(const Origin& server, TimePoint deadline);
  void close();

  // How many of the bytes were taken. The next call must begin with the rest.
  Result<std::size_t, std::string> write(std::string_view bytes);
  // Empty if nothing has come. It is valid until the next read or wait on this loop.
  Result<std::string_view, std::string> read();

 private:
  Waiter& waiter_;
  std::unique_ptr<Resolver> resolver_;
  std::unique_ptr<Socket> socket_;
};

}  // namespace sluice::net
