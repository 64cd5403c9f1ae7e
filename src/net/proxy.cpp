#include "proxy.hpp"

#include <fmt/format.h>

#include "pool.hpp"

namespace sluice::net {

std::string proxy_header_lines(const config::Proxy& proxy) {
  return proxy.authorization.empty() ? "" : "Proxy-Authorization: " + proxy.authorization + "\r\n";
}

CallError proxy_trouble(const config::Proxy& proxy, std::string_view what) {
  return {CallError::Kind::proxy_failed, fmt::format("the proxy {} {}; check {}, or add the host to NO_PROXY",
                                                     proxy.address.str(), what, proxy.variable)};
}

CallError proxy_refusal(const config::Proxy& proxy, int status) {
  if (status != 407) return proxy_trouble(proxy, fmt::format("answered HTTP {}", status));
  return {CallError::Kind::proxy_failed,
          fmt::format("the proxy {} {} (HTTP 407); set {} to http://USER:PASSWORD@{}", proxy.address.str(),
                      proxy.authorization.empty() ? "wants credentials" : "refused Sluice's credentials",
                      proxy.variable, proxy.address.str())};
}

Task<std::optional<CallError>> Call::open_tunnel(const Origin& origin, TimePoint deadline) {
  const config::Proxy& proxy = *origin.proxy;
  const std::string head = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", origin.address.str(),
                                       proxy_header_lines(proxy));
  std::vector<std::string_view> unsent(1, head);
  const auto error = co_await exchange(unsent, deadline);
  was_sent_ = reusable_ = false;
  if (error && error->kind == CallError::Kind::cancelled) co_return error;
  if (error)
    co_return proxy_trouble(proxy,
                            fmt::format("opened no tunnel ({})",
                                        error->reason.empty() ? "connect_timeout passed" : error->reason));
  if (response().status / 100 != 2) co_return proxy_refusal(proxy, response().status);
  co_return std::nullopt;
}

}  // namespace sluice::net
