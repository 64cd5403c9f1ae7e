#include <fmt/format.h>

#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mcp/lines.hpp"
#include "sluice/net/child.hpp"
#include "transport.hpp"

namespace sluice::mcp {
namespace {

using Kind = ServerError::Kind;

// Past this, a child that does not read its input is given no more.
constexpr std::size_t most_unsent = std::size_t{16} << 20;
// With no message in between.
constexpr std::size_t most_junk = std::size_t{1} << 20;
constexpr std::size_t kept_error_output = 4096;

ServerError junk_trouble() {
  return {
      .kind = Kind::bad_response,
      .cause = "printed text that is not JSON-RPC instead of an answer; its logs belong on standard error",
      .may_have_run = true};
}

// All requests share the child's two streams, so one that goes wrong must not take the others with it.
class StdioTransport final : public Transport {
 public:
  using Transport::Transport;

  net::Task<> run_child(net::Waiter& waiter) {
    bool has_ended = false;
    net::Child::Events events{.on_output = [this](std::string_view bytes) { take_output(bytes); },
                              .on_error_output = [this](std::string_view bytes) { take_error_output(bytes); },
                              .on_end =
                                  [this, &has_ended, wake = waiter.remote_signal()](const std::string& how) {
                                    end_with({Kind::disconnected, how});
                                    has_ended = true;
                                    wake();
                                  }};
    const ScopeExit end_child([this] { child_.reset(); });  // its events refer to this frame
    const config::McpServer& server = *setting().server;
    try {
      child_.emplace(waiter.loop(), std::get<config::Command>(server.reached_by), std::move(events));
    } catch (const std::runtime_error& error) {
      end_with({Kind::disconnected,
                fmt::format("cannot be started ({}); check mcp_servers.{}", error.what(), server.name)});
    }
    while (child_ && !has_ended && !waiter.cancelled()) co_await waiter.wait(never);
    end_with({Kind::disconnected, "was stopped"});
  }

  net::Task<> tell(std::string message, net::Waiter& /*waiter*/, TimePoint /*deadline*/) override {
    send(std::move(message));
    co_return;
  }

  // Under the older revisions a child needs no asking.
  void listen() override {
    if (is_modern()) send(write_request({next_id(), "subscriptions/listen", listen_params(), true}));
  }

  std::string last_words() const override { return error_output_; }

  void close() override {
    end_with({Kind::disconnected, "was stopped"});
    if (child_) child_->stop();
  }

  void abandon(ServerError why) override {
    end_with(std::move(why));
    if (child_) child_->kill();
  }

 private:
  struct Pending {
    std::function<void()> wake;
    std::optional<Answer> answer;
    bool saw_junk = false;
  };

  net::Task<Answer> exchange(std::int64_t id, std::string text, const Question& question,
                             net::Waiter& waiter) override {
    if (!send(std::move(text))) co_return ServerError{Kind::timed_out, "does not read its input"};
    Pending pending{waiter.remote_signal()};
    pending_[id] = &pending;
    net::Wake wake = net::Wake::signalled;
    {
      const ScopeExit forget([this, id] { pending_.erase(id); });
      while (!pending.answer && wake == net::Wake::signalled) wake = co_await waiter.wait(question.deadline);
    }
    if (pending.answer) co_return std::move(*pending.answer);

    const bool got_only_junk = wake == net::Wake::timed_out && (pending.saw_junk || lines_.is_in_line());
    if (got_only_junk && question.is_call() && pending_.empty()) abandon(junk_trouble());
    ServerError trouble = got_only_junk ? junk_trouble() : interruption(wake);
    if (got_only_junk) trouble.cause += "; if the tool is only slow, raise its timeout";
    trouble.may_have_run = true;
    co_return trouble;
  }

  bool send(std::string message) {
    if (!child_ || child_->unsent() > most_unsent) return false;
    child_->write(message += '\n');
    return true;
  }

  void take_output(std::string_view bytes) {
    while (!end()) {
      auto event = lines_.next(bytes);
      if (!event) return;
      if (event->kind == LineReader::Event::Kind::line) {
        take_line(std::move(event->line));
      } else if (event->kind == LineReader::Event::Kind::too_long_ended) {
        answer(event->id, too_large(*setting().server));
      } else if (pending_.size() <= 1) {
        // No other call depends on this child, and the line may never end.
        abandon(too_large(*setting().server));
      }
    }
  }

  void take_line(Buffer line) {
    const std::size_t size = line.size() + 1;
    const bool is_blank = trim(line.view()).empty();
    auto message = Message::read(std::move(line));
    if (message && message->is_json_rpc()) {
      junk_size_ = 0;
      const auto id = (*message)["id"].integer();
      if (message->is_response()) {
        answer(id, std::move(*message));
      } else {
        receive(*message);
      }
      return;
    }
    // A banner or a stray print is common, and harmless if the answer still comes.
    for (const auto& entry : pending_) entry.second->saw_junk |= !is_blank;
    junk_size_ += size;
    if (junk_size_ > most_junk) abandon(junk_trouble());
  }

  void take_error_output(std::string_view bytes) {
    error_output_ += bytes.substr(bytes.size() - std::min(bytes.size(), kept_error_output));
    error_output_.erase(0, error_output_.size() - std::min(error_output_.size(), kept_error_output));
  }

  void answer(std::optional<std::int64_t> id, Answer answer) {
    const auto found = pending_.find(id.value_or(0));
    if (found == pending_.end()) return;
    found->second->answer.emplace(std::move(answer));
    found->second->wake();
    pending_.erase(found);
  }

  void end_with(ServerError why) {
    why.may_have_run = true;
    while (!pending_.empty()) answer(pending_.begin()->first, why);
    finish(std::move(why));
  }

  std::optional<net::Child> child_;
  LineReader lines_{longest_message()};
  std::map<std::int64_t, Pending*> pending_;  // at most one for each client's connection
  std::size_t junk_size_ = 0;
  std::string error_output_;
};

}  // namespace

TransportPtr open_stdio(Transport::Setting setting) {
  TaskGroup& tasks = setting.tasks;
  auto transport = std::make_shared<StdioTransport>(std::move(setting));
  tasks.start([transport](net::Waiter& waiter) { return transport->run_child(waiter); });
  return transport;
}

}  // namespace sluice::mcp
