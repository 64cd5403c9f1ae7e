#pragma once

#include "sluice/net/call.hpp"

// Calls through an HTTP proxy: TLS goes in a CONNECT tunnel, and a plain request is sent to the proxy itself.
namespace sluice::net {

std::string proxy_header_lines(const config::Proxy& proxy);

// `what` continues "the proxy HOST:PORT". Neither shows the credentials.
CallError proxy_error(const config::Proxy& proxy, std::string_view what);
CallError proxy_status_error(const config::Proxy& proxy, int status);

}  // namespace sluice::net
