#include <fmt/format.h>

#include "http_reader.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mcp/backoff.hpp"
#include "sluice/net/call.hpp"

namespace sluice::mcp {
namespace {

using Kind = ServerError::Kind;

constexpr Duration connect_timeout = 5s;
constexpr Duration goodbye_timeout = 1s;
// A session or a pooled connection that was used so lately is taken to be good.
constexpr Duration trusted_silence = 1s;

// Streamable HTTP: a POST for each message, on pooled connections.
class HttpTransport final : public Transport {
 public:
  HttpTransport(Setting setting, net::Client& client, net::Origin origin)
      : Transport(std::move(setting)), client_(client), origin_(std::move(origin)) {}

  net::Task<> tell(std::string message, net::Waiter& waiter, TimePoint deadline) override {
    const Outgoing request{.body = message, .deadline = deadline};
    co_await send_and_forget(request, waiter);
  }

  void listen() override {
    stop_listening_ = setting().tasks.start(
        [this, keep = shared_from_this()](net::Waiter& waiter) { return follow_changes(waiter); });
  }

  bool may_be_stale() const override { return Clock::now() > last_heard_ + trusted_silence; }

  void close() override {
    if (stop_listening_) stop_listening_();
    if (!end() && !session_.empty()) {
      setting().tasks.start(
          [this, keep = shared_from_this()](net::Waiter& waiter) { return end_session(waiter); });
    }
    finish({Kind::disconnected, "was disconnected"});
  }

 private:
  struct Outgoing {
    std::string_view verb = "POST";
    std::string_view body;
    Headers headers;
    TimePoint deadline;
    bool may_repeat = true;
  };

  const config::McpServer& server() const { return *setting().server; }
  const config::McpEndpoint& endpoint() const { return std::get<config::McpEndpoint>(server().reached_by); }

  // In the modern revision, closing the connection says it.
  bool cancels_by_notice() const override { return !is_modern(); }

  net::Task<Answer> exchange(std::int64_t id, std::string text, const Question& question,
                             net::Waiter& waiter) override {
    Outgoing request{.body = text, .deadline = question.deadline, .may_repeat = !question.is_call()};
    if (is_modern()) {
      request.headers.add("Mcp-Method", question.method);
      request.headers.add_all(question.routing);
    }
    HttpReader::Bookmark bookmark;
    std::optional<Answer> answer = co_await fetch_response(id, request, bookmark, waiter);
    // In the older revisions, a client comes back for the rest of a stream that was ended or cut.
    while (!answer && !is_modern() && !bookmark.event_id.empty()) {
      co_await waiter.sleep_until(std::min(Clock::now() + bookmark.pause, question.deadline));
      Outgoing rest{.verb = "GET", .deadline = question.deadline};
      rest.headers.add("Last-Event-ID", bookmark.event_id);
      answer = co_await fetch_response(id, rest, bookmark, waiter);
      if (answer && !*answer) answer->error().may_have_run = true;
    }
    if (answer) co_return std::move(*answer);
    co_return ServerError{
        .kind = Kind::bad_response, .cause = "ended its answer with no result", .may_have_run = true};
  }

  // Nothing if the body ends without it.
  net::Task<std::optional<Answer>> fetch_response(std::int64_t id, const Outgoing& request,
                                                  HttpReader::Bookmark& bookmark, net::Waiter& waiter) {
    std::optional<net::Call> call;
    if (auto trouble = co_await send(request, call, waiter)) {
      if (trouble->kind == Kind::disconnected) finish(*trouble);
      co_return std::move(*trouble);
    }
    HttpReader reader(*call, server(), longest_message());
    std::optional<Answer> answer = co_await next_response(id, reader, request.deadline);
    if (!reader.bookmark().event_id.empty()) bookmark = reader.bookmark();
    if (const int status = call->response().status; status / 100 != 2) co_return refusal(status, answer, id);
    if (answer && !*answer) {
      answer->error().may_have_run = true;
      co_return answer;
    }
    if (revision().empty()) session_ = call->response().headers.get("mcp-session-id");
    last_heard_ = Clock::now();
    call->recycle();
    co_return answer;
  }

  net::Task<std::optional<Answer>> next_response(std::int64_t id, HttpReader& reader, TimePoint deadline) {
    while (true) {
      std::optional<Answer> next = co_await reader.next(deadline);
      if (!next || !*next) co_return next;
      const Message& message = **next;
      if (!message.is_response()) {
        receive(message);
      } else if (!message["id"] || message["id"].integer() == id || !reader.is_stream()) {
        co_return next;
      }
    }
  }

  Answer refusal(int status, std::optional<Answer>& body, std::int64_t id) {
    const wire::Json message = body && *body ? (*body)->root() : wire::Json{};
    std::string server_message = message["error"]["message"].text();
    // The protocol says 404, but the SDK's own examples answer 400.
    if (!session_.empty() &&
        (status == 404 || (status == 400 && contains(to_lower(server_message), "session")))) {
      const ServerError forgotten{.cause = "had ended the session; try again", .retry_after = 1ms};
      finish(forgotten);
      return forgotten;
    }
    if (message["id"].integer() == id && message["error"].is_object() && status == 400)
      return std::move(*body);
    std::string cause = fmt::format("answered HTTP {}", status);
    if (status == 401 || status == 403) {
      cause += fmt::format("; check mcp_servers.{}.headers", server().name);
    } else if (status < 400 || status == 404 || status == 405) {
      cause += fmt::format("; check that mcp_servers.{}.url is its Streamable HTTP address", server().name);
    }
    return ServerError{Kind::bad_response, std::move(cause), std::move(server_message), status >= 500};
  }

  // Up to the response's head.
  net::Task<std::optional<ServerError>> send(const Outgoing& outgoing, std::optional<net::Call>& call,
                                             net::Waiter& waiter) {
    const config::BaseUrl& url = endpoint().url;
    const std::string target =
        (url.path.empty() ? "/" : url.path) + (url.query.empty() ? "" : '?' + url.query);
    const std::string host = url.host_header();
    const Headers headers = headers_for(outgoing);
    for (bool is_repeat = false;; is_repeat = true) {
      if (waiter.cancelled()) co_return interruption(net::Wake::cancelled);
      if (Clock::now() >= outgoing.deadline) co_return interruption(net::Wake::timed_out);
      net::CallRequest request{origin_,         outgoing.verb,     target,   host, headers, {},
                               connect_timeout, outgoing.deadline, is_repeat};
      if (!outgoing.body.empty()) request.body.push_back(outgoing.body);
      call.emplace(client_, waiter);
      const auto error = co_await call->send(request);
      if (!error) co_return std::nullopt;
      const bool was_stale = error->kind == net::CallError::Kind::stale_connection;
      if (was_stale && (outgoing.may_repeat || !call->was_sent())) continue;
      ServerError trouble = error_from(*error, server());
      trouble.may_have_run = call->was_sent();
      co_return trouble;
    }
  }

  Headers headers_for(const Outgoing& outgoing) const {
    Headers headers = endpoint().headers;
    headers.add("Accept", "application/json, text/event-stream");
    if (!headers.has("user-agent")) headers.add("User-Agent", "sluice");
    if (!outgoing.body.empty()) headers.add("Content-Type", "application/json");
    if (!revision().empty()) headers.add("MCP-Protocol-Version", revision());
    if (!session_.empty()) headers.add("Mcp-Session-Id", session_);
    headers.add_all(outgoing.headers);
    return headers;
  }

  net::Task<> send_and_forget(const Outgoing& request, net::Waiter& waiter) {
    std::optional<net::Call> call;
    const auto trouble = co_await send(request, call, waiter);
    if (!trouble) call->recycle();
  }

  net::Task<> end_session(net::Waiter& waiter) {
    const Outgoing request{.verb = "DELETE", .deadline = Clock::now() + goodbye_timeout};
    co_await send_and_forget(request, waiter);
  }

  net::Task<> follow_changes(net::Waiter& waiter) {
    Backoff backoff;
    while (!end() && !waiter.cancelled()) {
      const TimePoint opened_at = Clock::now();
      const bool is_offered = co_await read_changes(waiter);
      if (!is_offered) co_return;
      if (Clock::now() > opened_at + Backoff::longest) backoff.reset();
      backoff.failed(Clock::now());
      co_await waiter.sleep_until(backoff.due());
    }
  }

  // False if the server has no such stream.
  net::Task<bool> read_changes(net::Waiter& waiter) {
    const std::string text = write_request({next_id(), "subscriptions/listen", listen_params(), true});
    Outgoing request{.verb = "GET", .deadline = never};
    if (is_modern()) {
      request = {.body = text, .deadline = never};
      request.headers.add("Mcp-Method", "subscriptions/listen");
    }
    std::optional<net::Call> call;
    const auto trouble = co_await send(request, call, waiter);
    if (trouble || call->response().status >= 500) co_return true;
    HttpReader reader(*call, server(), longest_message());
    if (!reader.is_stream()) co_return false;
    // They may have changed while nobody was listening.
    setting().on_tools_changed();
    while (true) {
      const std::optional<Answer> next = co_await reader.next(never);
      if (!next || !*next || (*next)->is_response()) co_return true;
      receive(**next);
    }
  }

  net::Client& client_;
  net::Origin origin_;
  std::string session_;
  TimePoint last_heard_;
  std::function<void()> stop_listening_;
};

}  // namespace

TransportPtr open_http(Transport::Setting setting, net::Client& client, net::Origin origin) {
  return std::make_shared<HttpTransport>(std::move(setting), client, std::move(origin));
}

}  // namespace sluice::mcp
