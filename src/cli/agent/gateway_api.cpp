#include "gateway_api.hpp"

#include <fmt/format.h>

#include <thread>

#include "../connect/instructions.hpp"
#include "../run_alone.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/url_encoding.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::cli {
namespace {

constexpr std::size_t longest_quoted_error = 1000;

FetchResult fetch_route(net::FetchRequest request, std::string_view path, std::string query) {
  request.url.path += path;
  request.url.query = std::move(query);
  request.deadline = Clock::now() + 5s;
  return fetch_alone(request);
}

}  // namespace

GatewayApi::GatewayApi(config::BaseUrl url, config::TlsFiles tls_files,
                       const config::Environment& environment)
    : request_{.url = std::move(url), .tls_files = std::move(tls_files)},
      key_(trim(config::variable(environment, key_variable))) {
  if (printable(key_, key_.size()) != key_)
    throw UsageError(fmt::format("{} has a control character. Copy the key again.", key_variable));
  if (!config::is_loopback(host())) request_.proxy = config::proxies_in(environment).for_url(request_.url);
}

bool GatewayApi::is_serving() const {
  const FetchResult response = fetch_route(request_, "/healthz", "");
  return response && response->status == 200 && response->headers.get("x-request-id").starts_with("req_");
}

std::string GatewayApi::get(std::string_view path, std::string query) const {
  net::FetchRequest request = request_;
  if (!key_.empty()) request.headers.add("Authorization", "Bearer " + key_);
  FetchResult response = fetch_route(std::move(request), path, std::move(query));
  const std::string server = request_.url.host_header();
  if (!response) {
    throw std::runtime_error(
        fmt::format("no answer from {} ({}); check that Sluice runs there", server, response.error().reason));
  }
  if (response->status == 200) return std::move(response->body);

  const auto document = wire::JsonDocument::scan(response->body);
  const wire::Json error = document ? document->root()["error"] : wire::Json();
  const std::string message = printable(error["message"].text(), longest_quoted_error);
  if (error["code"].is("model_not_found")) throw UsageError(message);
  if (response->status == 401 && key_.empty()) {
    throw UsageError(
        fmt::format("the gateway at {} needs a key; put yours in {}. `sluice keys create NAME` on "
                    "its machine makes one",
                    server, key_variable));
  }
  if (response->status == 401) throw UsageError(fmt::format("{} was refused: {}", key_variable, message));
  if (response->status == 404) {
    throw std::runtime_error(fmt::format(
        "{} is not Sluice, or is too old for `sluice run`; check the address, or upgrade and restart it",
        server));
  }
  throw std::runtime_error(fmt::format("{} answered with HTTP {}. {}", server, response->status, message));
}

Connection GatewayApi::connection(const std::string& model) const {
  const std::string body = get("/v1/offer", form_of({{"model", model}}));
  const auto document = wire::JsonDocument::scan(body);
  auto offer = document ? routing::read_offer(document->root()) : std::nullopt;
  if (!offer) throw std::runtime_error(request_.url.host_header() + " is not Sluice; check the address");
  return connection_at(request_.url, std::move(*offer), !key_.empty());
}

gateway::RunFigures GatewayApi::final_totals(const std::string& run) const {
  const TimePoint deadline = Clock::now() + 2s;
  for (;;) {
    const std::string body = get("/v1/runs/" + run);
    const auto document = wire::JsonDocument::scan(body);
    const auto figures = gateway::RunFigures::from_json(document ? document->root() : wire::Json());
    if (figures.open == 0 || Clock::now() > deadline) return figures;
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace sluice::cli
