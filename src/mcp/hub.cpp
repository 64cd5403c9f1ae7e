#include "sluice/mcp/hub.hpp"

#include <future>

#include "server.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/timer.hpp"

namespace sluice::mcp {
namespace {

using ServerPtr = std::shared_ptr<Server>;

// Time for a child to be asked, terminated and killed.
constexpr Duration longest_stop = 3s;
constexpr Duration trim_interval = 10s;

// Carries progress from the hub's loop to a caller's.
class ProgressQueue {
 public:
  static constexpr std::size_t most_waiting = 16;

  void push(std::string params) {
    const std::scoped_lock lock(mutex_);
    if (waiting_.size() == most_waiting) waiting_.erase(waiting_.begin());
    waiting_.push_back(std::move(params));
  }
  std::vector<std::string> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> waiting_;
};

// Work that a request has done on the hub's loop. It owns all it needs, since the request may leave.
template <class T>
struct Job {
  std::function<net::Task<T>(net::Waiter&)> work;
  std::function<void()> wake_caller;
  std::promise<T> result;
  std::function<void()> cancel = [] {};  // on the hub's loop

  net::Task<> run(net::Waiter& waiter) {
    try {
      T value = co_await work(waiter);
      result.set_value(std::move(value));
    } catch (...) {
      result.set_exception(std::current_exception());
    }
    wake_caller();
  }
};

ServerError removed() {
  return {.cause = "is no longer in the config"};
}

net::Origin origin_of(const config::McpServer& server) {
  const auto* endpoint = std::get_if<config::McpEndpoint>(&server.reached_by);
  if (endpoint == nullptr) return {};
  return {endpoint->url.address, endpoint->url.tls ? net::TlsContext::for_client(endpoint->ca_file) : nullptr,
          endpoint->proxy};
}

}  // namespace

class Hub::Core {
 public:
  explicit Core(std::function<void()> on_tools_changed) : on_tools_changed_(std::move(on_tools_changed)) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() { stop_(); }

  void configure(const config::McpSettings& settings) {
    std::vector<Server::Plan> plans;
    plans.reserve(settings.servers.size());
    for (const auto& server : settings.servers) plans.push_back({server, origin_of(*server)});

    const std::scoped_lock lock(vitals_mutex_);
    std::erase_if(vitals_, [&](const auto& entry) { return settings.find(entry.first) == nullptr; });
    for (Server::Plan& plan : plans)
      plan.vitals = vitals_.try_emplace(plan.settings->name, std::make_shared<Vitals>()).first->second;
    loops_[0].post([this, plans = std::move(plans)] { replace_servers(plans); });
  }

  std::vector<ServerStatus> statuses() const {
    const std::scoped_lock lock(vitals_mutex_);
    std::vector<ServerStatus> all;
    all.reserve(vitals_.size());
    for (const auto& [name, vitals] : vitals_) all.push_back({name, vitals->is_failing, vitals->starts});
    return all;
  }

  // On the caller's loop. Nothing if the caller is cancelled, which cancels the work too.
  template <class T>
  net::Task<std::optional<T>> have_done(std::function<net::Task<T>(net::Waiter&)> work, net::Waiter& caller,
                                        std::function<void()> on_wake = nullptr) {
    if (caller.cancelled()) co_return std::nullopt;
    const auto job = std::make_shared<Job<T>>();
    job->work = std::move(work);
    job->wake_caller = caller.remote_signal();
    std::future<T> result = job->result.get_future();
    loops_[0].post([this, job] {
      try {
        job->cancel = tasks_.start([job](net::Waiter& waiter) { return job->run(waiter); });
      } catch (...) {
        job->result.set_exception(std::current_exception());
        job->wake_caller();
      }
      if (!trim_.is_set()) trim_.set(Clock::now() + trim_interval);
    });
    for (bool is_done = false; !is_done;) {
      const net::Wake wake = co_await caller.wait(never);
      if (wake == net::Wake::cancelled) {
        loops_[0].post([job] { job->cancel(); });
        co_return std::nullopt;
      }
      is_done = result.wait_for(0s) == std::future_status::ready;
      if (on_wake) on_wake();
    }
    co_return result.get();
  }

  // These three are errands. Each holds its servers, which a reload may take out of the map.
  net::Task<std::vector<ToolListPtr>> list(const std::vector<std::string>& names, net::Waiter& waiter) {
    std::vector<ServerPtr> servers;
    for (const std::string& name : names) {
      if (const ServerPtr& server = servers.emplace_back(find(name))) server->want_list();
    }
    std::vector<ToolListPtr> lists(servers.size());
    for (std::size_t i = 0; i < servers.size(); ++i) {
      if (servers[i]) lists[i] = co_await servers[i]->await_list(waiter);
    }
    co_return lists;
  }

  net::Task<Result<ToolListPtr, ServerError>> list_for(const ToolName& name, net::Waiter& waiter) {
    const ServerPtr server = find(name.server);
    if (!server) co_return removed();
    co_return co_await server->list_for(name.tool, waiter);
  }

  net::Task<Result<ToolResult, ServerError>> call(const std::string& name, Question& question,
                                                  net::Waiter& waiter) {
    const ServerPtr server = find(name);
    if (!server) co_return removed();
    co_return co_await server->call(question, waiter);
  }

 private:
  ServerPtr find(const std::string& name) const {
    const auto found = servers_.find(name);
    return found == servers_.end() ? nullptr : found->second;
  }

  void replace_servers(const std::vector<Server::Plan>& plans) {
    auto former = std::exchange(servers_, {});
    for (const Server::Plan& plan : plans) {
      const auto same = former.find(plan.settings->name);
      if (same != former.end() && same->second->adopt(plan)) {
        servers_.insert(former.extract(same));
      } else {
        servers_[plan.settings->name] = std::make_shared<Server>(plan, tasks_, client_, on_tools_changed_);
      }
    }
    for (const auto& entry : former) entry.second->retire();
  }

  void stop() {
    replace_servers({});
    give_up_.set(Clock::now() + longest_stop);
    tasks_.when_done([this] { loops_.stop(); });
  }

  std::function<void()> on_tools_changed_;
  mutable std::mutex vitals_mutex_;
  std::map<std::string, std::shared_ptr<Vitals>> vitals_;

  // All that follows belongs to the thread.
  net::LoopGroup loops_{1};
  net::Client client_{loops_};
  TaskGroup tasks_{loops_[0]};
  std::map<std::string, ServerPtr> servers_;
  net::Timer trim_{loops_[0], [this] {
                     if (Buffer::trim_cache()) trim_.set(Clock::now() + trim_interval);
                   }};
  net::Timer give_up_{loops_[0], [this] { tasks_.cancel_all(); }};
  std::function<void()> stop_ = loops_[0].remote([this] { stop(); });
  std::jthread thread_{[this] { loops_.run(); }};
};

Hub::Hub(std::function<void()> on_tools_changed) : on_tools_changed_(std::move(on_tools_changed)) {}

Hub::~Hub() = default;

Hub::Core* Hub::core() const {
  const std::scoped_lock lock(mutex_);
  return core_.get();
}

void Hub::configure(const std::shared_ptr<const config::McpSettings>& settings) {
  if (settings && core() == nullptr) {
    auto made = std::make_unique<Core>(on_tools_changed_);
    const std::scoped_lock lock(mutex_);
    core_ = std::move(made);
  }
  if (Core* const running = core()) running->configure(settings ? *settings : config::McpSettings{});
}

net::Task<std::vector<ToolListPtr>> Hub::list(std::vector<std::string> servers, net::Waiter& waiter) {
  std::vector<ToolListPtr> none(servers.size());
  Core* const hub = core();
  if (hub == nullptr || servers.empty()) co_return none;
  auto work = [hub, servers = std::move(servers)](net::Waiter& own) { return hub->list(servers, own); };
  auto lists = co_await hub->have_done<std::vector<ToolListPtr>>(std::move(work), waiter);
  co_return std::move(lists).value_or(std::move(none));
}

net::Task<Result<ToolListPtr, ServerError>> Hub::list_for(ToolName name, net::Waiter& waiter) {
  Core* const hub = core();
  if (hub == nullptr) co_return removed();
  auto work = [hub, name = std::move(name)](net::Waiter& own) { return hub->list_for(name, own); };
  auto list = co_await hub->have_done<Result<ToolListPtr, ServerError>>(std::move(work), waiter);
  co_return std::move(list).value_or(interruption(net::Wake::cancelled));
}

net::Task<Result<ToolResult, ServerError>> Hub::call(const Tool& tool, std::string_view arguments,
                                                     OnProgress on_progress, net::Waiter& waiter) {
  Core* const hub = core();
  if (hub == nullptr) co_return removed();
  Question question{
      .method = "tools/call",
      .params = JsonValue::object({{"name", tool.own_name.tool}, {"arguments", JsonValue::raw(arguments)}}),
      .routing = tool.routing_headers(arguments)};
  std::function<void()> pass_on_progress;
  if (on_progress) {
    const auto queue = std::make_shared<ProgressQueue>();
    question.on_progress = [queue, wake = waiter.remote_signal()](std::string params) {
      queue->push(std::move(params));
      wake();
    };
    pass_on_progress = [queue, on_progress = std::move(on_progress)] {
      for (const std::string& params : queue->take()) on_progress(params);
    };
  }
  auto work = [hub, server = tool.own_name.server, question = std::move(question)](net::Waiter& own) mutable {
    return hub->call(server, question, own);
  };
  auto outcome = co_await hub->have_done<Result<ToolResult, ServerError>>(std::move(work), waiter,
                                                                          std::move(pass_on_progress));
  if (outcome) co_return std::move(*outcome);
  ServerError cancelled = interruption(net::Wake::cancelled);
  cancelled.may_have_run = true;
  co_return cancelled;
}

std::vector<ServerStatus> Hub::statuses() const {
  const Core* const hub = core();
  return hub == nullptr ? std::vector<ServerStatus>{} : hub->statuses();
}

}  // namespace sluice::mcp
