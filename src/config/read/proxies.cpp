#include <fmt/format.h>

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

#include "readers.hpp"
#include "sluice/config/environment.hpp"
#include "sluice/core/base64.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// As in curl, the name in lower case comes first.
std::string name_in_use(const Environment& environment, const std::string& upper_case) {
  const std::string lower_case = to_lower(upper_case);
  return variable(environment, lower_case).empty() ? upper_case : lower_case;
}

// The value may hold a password, so no message quotes it.
std::optional<Proxy> read_proxy(const Environment& environment, const std::string& upper_case,
                                Config& config) {
  const std::string name = name_in_use(environment, upper_case);
  std::string text(variable(environment, name));
  if (text.empty()) return std::nullopt;
  if (!contains(text, "://")) text.insert(0, "http://");
  const auto url = boost::urls::parse_uri(text);
  // Boost.URL does not reject a port above 65535; the number overflows.
  const auto port = url && url->has_port() ? parse_integer(std::string(url->port())).value_or(0) : 80;
  if (!url || url->scheme_id() != boost::urls::scheme::http || url->encoded_host().empty() || port < 1 ||
      port > 65535) {
    config.warnings.push_back(
        fmt::format("{} is ignored, and Sluice connects directly: write it as http://HOST:PORT or "
                    "http://USER:PASSWORD@HOST:PORT, with any odd character of the password percent-encoded",
                    name));
    return std::nullopt;
  }
  Proxy proxy{.address = {url->host_address(), static_cast<std::uint16_t>(port)}, .variable = name};
  if (url->has_userinfo()) {
    const std::string token = to_base64(url->user() + ':' + url->password());
    proxy.authorization = "Basic " + token;
    config.secrets.insert(config.secrets.end(), {token, url->password()});
  }
  return proxy;
}

}  // namespace

void read_proxies(const Environment& environment, Config& config) {
  config.proxies = {.for_https = read_proxy(environment, "HTTPS_PROXY", config),
                    .for_http = read_proxy(environment, "HTTP_PROXY", config),
                    .no_proxy = std::string(variable(environment, name_in_use(environment, "NO_PROXY")))};
}

Proxies proxies_in(const Environment& environment) {
  Config config;
  read_proxies(environment, config);
  return config.proxies;
}

}  // namespace sluice::config
