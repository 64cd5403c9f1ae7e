#pragma once

#include "sluice/net/exchange.hpp"
#include "sluice/net/worker_pool.hpp"

namespace sluice::net {

// For a request that the process makes itself. It has no body to read, and its response goes nowhere.
// Cancelling its waiter ends the request before that call returns.
class InternalExchange final : public Exchange {
 public:
  InternalExchange(Loop& loop, const MessageHead& head, MemoryBudget& memory, WorkerPool& workers)
      : head_(head), memory_(memory), workers_(workers), waiter_(loop) {}

  const MessageHead& request() const override { return head_; }
  const config::IpAddress& peer() override { return peer_; }
  const std::optional<Failure>& problem() const override { return problem_; }
  Task<Result<Body>> read_body() override { co_return Body{}; }

  void set_user(std::string_view user) override { user_ = MemoryBudget::slot_of(user); }
  MemoryClaim claim_memory(MemoryUse use) override { return {memory_, user_, use}; }
  Task<bool> run_off_loop(Waiter& waiter, std::size_t size, std::function<void()> work) override {
    return workers_.run(waiter, {std::move(work), size, user_, true});
  }

  void share_next_write(const SharedBytes& /*bytes*/) override {}
  void respond(int /*status*/, const Headers& /*headers*/, std::string_view /*body*/) override {}
  void begin_stream(int /*status*/, const Headers& /*headers*/) override {}
  void write(std::string_view /*bytes*/) override {}
  void end_stream(std::string_view /*last_bytes*/) override {}
  Task<bool> flushed() override { co_return true; }
  bool is_backlogged() const override { return false; }
  void abort() override {}
  void on_alarm(std::function<void()> /*callback*/) override {}
  void set_alarm(TimePoint /*due*/) override {}

  Waiter& waiter() override { return waiter_; }
  void cancel(Failure reason) override {
    problem_ = std::move(reason);
    waiter_.cancel();
  }
  bool client_left() const override { return false; }

 private:
  const MessageHead& head_;
  MemoryBudget& memory_;
  WorkerPool& workers_;
  Waiter waiter_;
  config::IpAddress peer_;
  std::optional<Failure> problem_;
  UserSlot user_ = 0;
};

}  // namespace sluice::net
