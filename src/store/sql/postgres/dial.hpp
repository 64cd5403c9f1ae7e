#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "sluice/store/error.hpp"

struct pg_conn;

namespace sluice::store::postgres {

struct ConnectionDeleter {
  void operator()(pg_conn* handle) const;
};
using Handle = std::unique_ptr<pg_conn, ConnectionDeleter>;

// Throws StoreError, whose text never quotes the URL, if libpq is missing or could not use it.
void check_url(const std::string& url);

// Throws PostgresUnavailable, also as soon as a stop is requested.
Handle dial(const std::string& url, const std::stop_token& stop);

// `cause` may be one of libpq's messages, of several lines.
PostgresUnavailable unavailable(std::string_view cause);

}  // namespace sluice::store::postgres
