#include "server.hpp"

#include <fmt/format.h>

#include "sluice/core/redact.hpp"
#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"

namespace sluice::mcp {
namespace {

using Kind = ServerError::Kind;

// A call sits out a back-off that is so near its end.
constexpr Duration longest_wait_for_restart = 1s;
// No list is fetched again sooner, unless the server says that it has changed.
constexpr Duration shortest_freshness = 1s;
// Enough for a server that is back, and little for the others to lose.
constexpr Duration list_wait_after_failure = 250ms;
constexpr std::size_t longest_words = 600;

}  // namespace

// Keeps a retired server alive for a caller.
class Server::Use {
 public:
  explicit Use(Server& server) : server_(server) { ++server_.users_; }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() {
    if (--server_.users_ == 0 && server_.is_retired_) server_.end_life_();
  }

 private:
  Server& server_;
};

Server::Server(Plan plan, TaskGroup& tasks, net::Client& client, std::function<void()> on_tools_changed)
    : plan_(std::move(plan)), tasks_(tasks), client_(client), on_tools_changed_(std::move(on_tools_changed)) {
  // Its forerunner of the same name may have failed for the very setting that has now changed.
  plan_.vitals->is_failing = false;
}

bool Server::adopt(const Plan& plan) {
  const bool is_same = plan.settings->reached_by == settings().reached_by &&
                       plan.settings->max_result_size == settings().max_result_size;
  if (is_same) plan_ = plan;
  return is_same;
}

void Server::retire() {
  is_retired_ = true;
  if (users_ == 0) end_life_();
}

void Server::want_list() {
  const bool is_fresh = tools_ && Clock::now() < listed_at_ + std::max(fresh_for_, shortest_freshness);
  if (is_fresh) return;
  start_if_due();
  if (phase_ == Phase::running && lists_done_ == lists_asked_) ask_for_list();
}

net::Task<ToolListPtr> Server::await_list(net::Waiter& waiter) {
  const Duration wait = settings().list_wait;
  const TimePoint deadline =
      list_asked_at_ + (plan_.vitals->is_failing ? std::min(wait, list_wait_after_failure) : wait);
  for (const std::uint64_t wanted = lists_asked_; lists_done_ < wanted;) {
    const net::Wake wake = co_await next_change(waiter, deadline);
    if (wake != net::Wake::signalled) break;
  }
  co_return tools_;
}

net::Task<Result<ToolListPtr, ServerError>> Server::list_for(std::string_view tool, net::Waiter& waiter) {
  const Use use(*this);
  auto trouble = co_await become_ready(waiter);
  if (trouble) co_return std::move(*trouble);
  if (find_tool(*tools_, tool) != nullptr) co_return tools_;
  // Not every server says when it gains a tool.
  if (lists_done_ == lists_asked_ && Clock::now() > listed_at_ + shortest_freshness) ask_for_list();
  co_return co_await await_list(waiter);
}

net::Task<Result<ToolResult, ServerError>> Server::call(Question& question, net::Waiter& waiter) {
  const Use use(*this);
  const Answer answer = co_await send(question, waiter);
  if (!answer) co_return answer.error();
  backoff_.reset();
  // The tool's marks for headers may have changed, so the caller's next try should have the new ones.
  if ((*answer)["error"]["code"].integer() == rpc::header_mismatch && is_ready()) {
    ask_for_list();
    co_await await_list(waiter);
  }
  if (answer->size() > settings().max_result_size) co_return too_large(settings());
  auto outcome = read_outcome(*answer, [this](std::string& server_message) { redact(server_message); });
  if (!outcome) tidy(outcome.error());
  co_return outcome;
}

net::Task<Answer> Server::send(Question& question, net::Waiter& waiter) {
  auto trouble = co_await become_ready(waiter);
  // A call cannot be repeated, so it must not be the one to find that the session or a connection is gone.
  if (!trouble && transport_->may_be_stale()) {
    const TransportPtr doubted = transport_;
    [[maybe_unused]] const Answer pong =
        co_await doubted->ping(waiter, Clock::now() + settings().timeout / 2);
    trouble = co_await become_ready(waiter);
  }
  if (trouble) co_return std::move(*trouble);

  const TransportPtr transport = transport_;
  const Duration timeout = settings().timeout;
  question.deadline = Clock::now() + timeout;
  const auto deadline = call_deadlines_.insert(question.deadline);
  const ScopeExit forget_deadline([this, deadline] { call_deadlines_.erase(deadline); });
  Answer answer = co_await transport->ask(question, waiter);
  if (answer) co_return answer;

  ServerError& failure = answer.error();
  tidy(failure);
  if (failure.kind == Kind::timed_out && failure.may_have_run) {
    failure.cause = fmt::format(
        "gave no answer within {}; a tool that needs longer needs a higher "
        "mcp_servers.{}.timeout",
        format_duration(timeout), settings().name);
  }
  if (transport == transport_ && Clock::now() >= question.deadline) {
    is_suspect_ = true;
    wake_life_();
  }
  co_return answer;
}

net::Task<std::optional<ServerError>> Server::become_ready(net::Waiter& waiter) {
  const std::uint64_t failed_before = failed_starts_;
  while (!waiter.cancelled()) {
    if (failed_starts_ == failed_before) start_if_due();
    if (is_ready()) co_return std::nullopt;
    const Duration to_restart = backoff_.due() - Clock::now();
    if (failed_starts_ != failed_before ||
        (phase_ == Phase::stopped && to_restart > longest_wait_for_restart)) {
      ServerError trouble = last_failure_;
      trouble.retry_after = to_restart;
      co_return trouble;
    }
    co_await next_change(waiter, phase_ == Phase::stopped ? backoff_.due() : never);
  }
  co_return interruption(net::Wake::cancelled);
}

net::Task<net::Wake> Server::next_change(net::Waiter& waiter, TimePoint deadline) {
  const auto place = watchers_.insert(watchers_.end(), waiter.remote_signal());
  const net::Wake wake = co_await waiter.wait(deadline);
  watchers_.erase(place);
  co_return wake;
}

void Server::ask_for_list() {
  if (lists_done_ == lists_asked_++) list_asked_at_ = Clock::now();
  wake_life_();
}

void Server::announce() {
  for (const auto& wake : watchers_) wake();
}

// Secrets go first, so that the cut cannot leave half of one.
void Server::redact(std::string& server_message) const {
  redact_secrets(server_message, settings().secrets);
}

void Server::tidy(ServerError& trouble) const {
  redact(trouble.server_message);
  const std::string_view server_message = trim(trouble.server_message);
  trouble.server_message =
      printable(server_message.substr(server_message.size() - std::min(server_message.size(), longest_words)),
                longest_words);
}

}  // namespace sluice::mcp
