#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <iostream>

#include "../daemon/process.hpp"
#include "../launch.hpp"
#include "../run_alone.hpp"
#include "conversations.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/url_encoding.hpp"
#include "sluice/net/fetch.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::cli {
namespace {

constexpr std::size_t largest_status_input = std::size_t{1} << 20;
constexpr int input_pause_ms = 500;
constexpr Duration status_timeout = 3s;
constexpr std::size_t longest_status = 1000;

// The session_id of Claude Code's status-line input. A script may leave its input open and send nothing, so
// this does not wait long.
std::optional<std::string> session_on_input() {
  if (isatty(STDIN_FILENO) != 0) return std::nullopt;
  std::string text;
  std::array<char, 16384> block{};
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (text.size() < largest_status_input && poll(&input, 1, input_pause_ms) > 0) {
    const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
    if (size <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(size));
    if (const auto document = wire::JsonDocument::scan(text)) return document->root()["session_id"].text();
  }
  return std::nullopt;
}

// Claude Code's own key is sent only to the server that it is meant for.
std::string key_for(const config::BaseUrl& url, const config::Environment& environment) {
  using config::variable;
  std::string key(variable(environment, "SLUICE_API_KEY"));
  const auto agents_url = config::parse_base_url(variable(environment, "ANTHROPIC_BASE_URL"));
  if (!agents_url || !config::is_own_address(*agents_url, url.address)) return key;
  if (config::is_loopback(agents_url->address.host) != config::is_loopback(url.address.host)) return key;
  for (const std::string_view name : {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}) {
    if (const std::string_view value = variable(environment, name); !value.empty()) key = value;
  }
  return key;
}

// With --url no config is read, since the command then runs in any project's folder.
net::FetchRequest status_request(const Common& common, const std::string& url, const std::string& session) {
  net::FetchRequest request;
  if (url.empty()) {
    const config::Config config = load_launched_config(common);
    request.url = public_url(local_origin(config));
    request.tls_files = local_tls_files(config);
  } else {
    request.url = public_url(url);
  }
  request.url.path += "/v1/status";
  request.url.query = form_of({{"conversation", session}});
  request.proxy = config::proxies_in(common.environment).for_url(request.url);
  request.deadline = Clock::now() + status_timeout;
  const std::string key = key_for(request.url, common.environment);
  if (printable(key, key.size()) != key) throw UsageError("The key has a control character. Copy it again.");
  if (!key.empty()) request.headers.add("Authorization", "Bearer " + key);
  return request;
}

std::string fetch_status(const net::FetchRequest& request) {
  prepare_process();
  const FetchResult response = fetch_alone(request);
  const std::string server = request.url.host_header();
  if (!response) {
    throw std::runtime_error(
        fmt::format("no answer from {} ({}); check that Sluice runs there, or give its --url", server,
                    response.error().reason));
  }
  if (response->status == 401)
    throw std::runtime_error(fmt::format("{} needs a valid key; put yours in SLUICE_API_KEY", server));
  const auto document = wire::JsonDocument::scan(response->body);
  const wire::Json root = document ? document->root() : wire::Json();
  if (root["line"].is_string()) return printable(root["line"].text(), longest_status);
  throw std::runtime_error(fmt::format("{} gave no status (HTTP {}). {}", server, response->status,
                                       printable(root["error"]["message"].text(), longest_status)));
}

}  // namespace

void status(const Common& common, const std::string& url) {
  const std::optional<std::string> session = session_on_input();
  try {
    std::cout << fetch_status(status_request(common, url, session.value_or(""))) << '\n';
  } catch (const std::exception& error) {
    // A status line shows nothing of a command that fails.
    if (!session) throw;
    std::cout << "sluice: " << error.what() << '\n';
  }
}

}  // namespace sluice::cli
