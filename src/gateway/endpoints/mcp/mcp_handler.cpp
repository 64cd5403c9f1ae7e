#include "../access.hpp"
#include "endpoint.hpp"
#include "offer.hpp"
#include "sluice/core/text.hpp"
#include "sluice/telemetry/log.hpp"
#include "tool_call.hpp"

namespace sluice::gateway {
namespace {

using Refusal = std::optional<Failure>;

constexpr std::string_view endpoint_path = "/mcp";
constexpr std::string_view list_path = "/mcp/tools";
constexpr std::string_view invoke_path = "/mcp/invoke";

Result<mcp::Format> format_in(std::string_view query) {
  constexpr std::string_view key = "format=";
  for (const std::string_view pair : split_list(query, '&')) {
    if (pair.starts_with(key)) return mcp::format_named(pair.substr(key.size()));
  }
  return mcp::Format::openai;
}

net::Task<Refusal> list_tools(const ToolVisit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  if (request.method != "GET" && request.method != "HEAD") co_return wrong_method(visit.reply, "GET");
  const auto format = format_in(request.query());
  if (!format) co_return format.error();
  const Offer offer =
      co_await gather_offer(visit.relay.hub, visit.snapshot.config(), visit.key, visit.exchange.waiter());
  // In a header, so that the body can go into a request as it is.
  if (!offer.unavailable.empty()) visit.reply.headers().add("X-Sluice-Unavailable", join(offer.unavailable));
  visit.reply.send_json(200, R"({"tools":)" + mcp::write_tools(offer.tools, *format) + '}');
  co_return std::nullopt;
}

net::Task<Refusal> invoke(const ToolVisit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  if (request.method != "POST") co_return wrong_method(visit.reply, "POST");
  if (auto failure = check_content_type(request)) co_return failure;
  auto body = co_await visit.exchange.read_body();
  if (!body) co_return std::move(body.error());
  auto invocation = mcp::read_invocation(std::move(body->bytes));
  if (!invocation) co_return std::move(invocation.error());

  ToolCall call(visit, std::move(*invocation));
  const auto result = co_await call.run(nullptr);
  if (result) {
    visit.reply.send_json(200, mcp::write_envelope(call.name(), *result, call.took()));
  } else if (result.error().code != ErrorCode::client_closed) {
    visit.reply.refuse(result.error());
  }
  co_return std::nullopt;
}

std::vector<telemetry::Reading> readings_of(const mcp::Hub& hub) {
  telemetry::Reading failing{"sluice_mcp_servers_failing", "MCP servers whose last start failed.", {{}}};
  telemetry::Reading starts{"sluice_mcp_server_starts_total", "Starts of an MCP server, failed ones too."};
  for (const mcp::ServerStatus& status : hub.statuses()) {
    if (status.is_failing) ++failing.samples.front().value;
    starts.samples.push_back({{{"server", status.name}}, static_cast<double>(status.starts)});
  }
  return {failing, starts};
}

class ToolDesk final : public Desk {
 public:
  explicit ToolDesk(Services& services) : relay_(services) {
    relay_.hub.configure(services.snapshot()->config().mcp);
    services.reporters.read_tool_servers = [this] { return readings_of(relay_.hub); };
  }

  bool serves(std::string_view path) const override {
    return path == endpoint_path || path == list_path || path == invoke_path;
  }

  net::Task<Refusal> handle(const Visit& visit) override {
    const auto key = authenticate(visit.snapshot, visit.exchange.request(), config::KeyScope::mcp);
    if (!key) co_return key.error();
    const ToolVisit admitted{visit, relay_, *key};
    if (visit.path == list_path) co_return co_await list_tools(admitted);
    if (visit.path == invoke_path) co_return co_await invoke(admitted);
    co_return co_await serve_mcp(admitted);
  }

  void reload(const std::shared_ptr<const config::Config>& config) override {
    try {
      relay_.hub.configure(config->mcp);
    } catch (const std::exception& error) {
      telemetry::Line(telemetry::Level::error, "the MCP servers stay as they were")
          .add("cause", error.what());
    }
    relay_.announce_change();
  }

  void begin_drain() override { relay_.listeners.ring(); }

 private:
  Relay relay_;
};

}  // namespace

std::unique_ptr<Desk> open_tool_desk(Services& services, net::LoopGroup& /*loops*/) {
  return std::make_unique<ToolDesk>(services);
}

}  // namespace sluice::gateway
