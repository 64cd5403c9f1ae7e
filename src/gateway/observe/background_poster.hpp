#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "sluice/config/config.hpp"
#include "sluice/net/client.hpp"

namespace sluice::gateway {

// Where a Courier posts to, and how it wraps what it carries.
struct Mailbox {
  // Throws if the receiver's ca_file cannot be read.
  Mailbox(std::string own_setting, const config::Receiver& receiver, const config::Proxies& proxies);

  std::string setting;  // what to fix when it fails
  net::Origin origin;
  std::string host;
  std::string target;
  Headers headers;
  // With these, items are posted in batches: between the two, with commas, about once a second.
  std::string batch_start;
  std::string batch_end;
};
using MailboxPtr = std::shared_ptr<const Mailbox>;

// Posts JSON from a thread of its own, which starts with the first item. Sending never waits or fails:
// what there is no room for, or what three tries cannot deliver, is dropped and counted.
class Courier {
 public:
  static constexpr std::size_t most_waiting_bytes = std::size_t{4} << 20;

  Courier();
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  // Gives what is still waiting a last second to leave.
  ~Courier();

  void send(const MailboxPtr& to, std::string item);
  std::int64_t dropped() const { return dropped_; }

 private:
  struct Parcel {
    MailboxPtr to;
    std::string body;
    std::int64_t items = 1;
  };
  class Round;

  std::optional<Parcel> take();

  std::atomic<std::int64_t> dropped_ = 0;
  std::mutex mutex_;
  std::deque<Parcel> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::unique_ptr<Round> round_;
};

}  // namespace sluice::gateway
