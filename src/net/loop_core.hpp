#pragma once

#include <array>
#include <boost/asio/io_context.hpp>
#include <memory>
#include <mutex>

#include "sluice/net/loop.hpp"

namespace sluice::net {

using Executor = boost::asio::io_context::executor_type;

struct Loop::Core {
  static constexpr std::size_t scratch_size = std::size_t{256} << 10;

  // Outlives the loop, so that another thread can tell whether it may still post.
  struct Handle {
    std::mutex mutex;
    Loop* loop = nullptr;
  };

  // Sockets never leave their loop, so only posting needs a lock.
  boost::asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  std::shared_ptr<Handle> handle = std::make_shared<Handle>();
  std::unique_ptr<std::array<char, scratch_size>> scratch =
      std::make_unique_for_overwrite<std::array<char, scratch_size>>();
};

}  // namespace sluice::net
