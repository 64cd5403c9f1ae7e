#pragma once

#include <exception>
#include <optional>

#include "sluice/net/call.hpp"
#include "sluice/net/fetch.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/task.hpp"

namespace sluice::cli {
namespace detail {

template <class T>
net::Task<> keep_outcome(net::Task<T> task, std::optional<T>& result, std::exception_ptr& error) {
  try {
    result.emplace(co_await std::move(task));
  } catch (...) {
    error = std::current_exception();
  }
}

}  // namespace detail

// Runs the task that `start(client, waiter)` returns on a loop of its own. Returns or throws what it does.
template <class T>
T run_alone(const auto& start) {
  net::LoopGroup loops(1);
  net::Client client(loops);
  net::Waiter waiter(loops[0]);
  std::optional<T> result;
  std::exception_ptr error;
  net::spawn(detail::keep_outcome<T>(start(client, waiter), result, error), [&loops] { loops.stop(); });
  loops.run();
  if (error) std::rethrow_exception(error);
  return std::move(result).value();
}

using FetchResult = Result<net::FetchResponse, net::CallError>;

inline FetchResult fetch_alone(const net::FetchRequest& request) {
  return run_alone<FetchResult>(
      [&](net::Client& client, net::Waiter& waiter) { return net::fetch(client, waiter, request); });
}

}  // namespace sluice::cli
