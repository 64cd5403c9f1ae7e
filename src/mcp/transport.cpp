#include "transport.hpp"

#include <fmt/format.h>

#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"

namespace sluice::mcp {
namespace {

using Kind = ServerError::Kind;

constexpr std::size_t room_for_a_list = std::size_t{4} << 20;
constexpr std::size_t most_posts_under_way = 256;
constexpr Duration post_timeout = 5s;
constexpr std::size_t longest_progress_message = 1024;

}  // namespace

net::Task<Answer> Transport::ask(const Question& question, net::Waiter& waiter) {
  if (end_) co_return *end_;
  if (waiter.cancelled()) co_return interruption(net::Wake::cancelled);
  const std::int64_t id = next_id();
  const bool wants_progress = question.on_progress != nullptr;
  std::string text = write_request({id, question.method, question.params, is_modern(), wants_progress});
  if (wants_progress) wanting_progress_[id] = &question;
  const ScopeExit forget_question([this, id] { wanting_progress_.erase(id); });
  Answer answer = co_await exchange(id, std::move(text), question, waiter);

  if (!answer && answer.error().may_have_run && question.is_call() && cancels_by_notice())
    post(write_notification("notifications/cancelled", JsonValue::object({{"requestId", id}})));
  co_return answer;
}

net::Task<Answer> Transport::ping(net::Waiter& waiter, TimePoint deadline) {
  const Question question{.method = is_modern() ? "server/discover" : "ping", .deadline = deadline};
  co_return co_await ask(question, waiter);
}

void Transport::receive(const Message& message) {
  const wire::Json method = message["method"];
  if (const wire::Json id = message["id"]) {
    post(method.is("ping") ? write_result(id.raw())
                           : write_error(id.raw(), rpc::unknown_method, "Sluice relays tool calls only."));
  } else if (method.is("notifications/tools/list_changed")) {
    setting_.on_tools_changed();
  } else if (method.is("notifications/progress")) {
    report_progress(message["params"]);
  }
}

void Transport::report_progress(wire::Json params) const {
  const auto wanting = wanting_progress_.find(params["progressToken"].integer().value_or(0));
  const auto done = params["progress"].number();
  if (wanting == wanting_progress_.end() || !done) return;
  JsonValue progress = JsonValue::object({{"progress", *done}});
  if (const auto total = params["total"].number()) progress.add("total", *total);
  if (params["message"].is_string())
    progress.add("message", printable(params["message"].text(), longest_progress_message));
  wanting->second->on_progress(std::move(progress).text());
}

void Transport::post(std::string message) {
  if (end_ || posts_under_way_ == most_posts_under_way) return;
  setting_.tasks.start([self = shared_from_this(), message = std::move(message)](net::Waiter& waiter) {
    return self->deliver(message, waiter);
  });
}

net::Task<> Transport::deliver(std::string message, net::Waiter& waiter) {
  ++posts_under_way_;
  const ScopeExit count_done([this] { --posts_under_way_; });
  co_await tell(std::move(message), waiter, Clock::now() + post_timeout);
}

void Transport::finish(ServerError why) {
  if (end_) return;
  end_ = std::move(why);
  end_->may_have_run = false;
  setting_.on_end();
}

std::size_t Transport::longest_message() const {
  return std::max(setting_.server->max_result_size, room_for_a_list);
}

ServerError interruption(net::Wake wake) {
  if (wake == net::Wake::cancelled) return {Kind::cancelled, "was no longer waited for"};
  return {Kind::timed_out, "gave no answer in time"};
}

ServerError too_large(const config::McpServer& server) {
  return {
      .kind = Kind::bad_response,
      .cause = fmt::format("sent more than {} bytes; ask for less, or raise mcp_servers.{}.max_result_size",
                           server.max_result_size, server.name),
      .may_have_run = true};
}

}  // namespace sluice::mcp
