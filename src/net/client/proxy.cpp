#include "proxy.hpp"

#include <fmt/format.h>

namespace sluice::net {

std::string proxy_header_lines(const config::Proxy& proxy) {
  return proxy.authorization.empty() ? "" : "Proxy-Authorization: " + proxy.authorization + "\r\n";
}

CallError proxy_error(const config::Proxy& proxy, std::string_view what) {
  return {CallError::Kind::proxy_failed, fmt::format("the proxy {} {}; check {}, or add the host to NO_PROXY",
                                                     proxy.address.str(), what, proxy.variable)};
}

CallError proxy_status_error(const config::Proxy& proxy, int status) {
  if (status != 407) return proxy_error(proxy, fmt::format("answered HTTP {}", status));
  return {CallError::Kind::proxy_failed,
          fmt::format("the proxy {} {} (HTTP 407); set {} to http://USER:PASSWORD@{}", proxy.address.str(),
                      proxy.authorization.empty() ? "wants credentials" : "refused Sluice's credentials",
                      proxy.variable, proxy.address.str())};
}

}  // namespace sluice::net
