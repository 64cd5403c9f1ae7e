#pragma once

#include <atomic>
#include <list>

#include "requests.hpp"
#include "sluice/mcp/backoff.hpp"

namespace sluice::mcp {

// What other threads may know of a server.
struct Vitals {
  std::atomic<bool> is_failing = false;
  std::atomic<std::int64_t> starts = 0;
};

// One configured server, through all its lives. While it runs, one coroutine, live(), does everything
// but the calls: so a caller who leaves interrupts nothing that others wait for.
class Server : public std::enable_shared_from_this<Server> {
 public:
  struct Plan {
    std::shared_ptr<const config::McpServer> settings;
    net::Origin origin;  // for one with a URL
    std::shared_ptr<Vitals> vitals;
  };

  Server(Plan plan, TaskGroup& tasks, net::Client& client, std::function<void()> on_tools_changed);

  // Takes these settings, unless they need another process or session.
  bool adopt(const Plan& plan);
  // It ends once nobody is using it.
  void retire();

  // Starts to get the list, if that is missing or old.
  void want_list();
  // The last list known, which outlasts a crash. Null if there has been none.
  net::Task<ToolListPtr> await_list(net::Waiter& waiter);
  net::Task<Result<ToolListPtr, ServerError>> list_for(std::string_view tool, net::Waiter& waiter);
  net::Task<Result<ToolResult, ServerError>> call(Question& question, net::Waiter& waiter);

 private:
  enum class Phase : std::uint8_t { stopped, starting, running };
  class Use;

  // server.cpp: the callers' side
  net::Task<std::optional<ServerError>> become_ready(net::Waiter& waiter);
  net::Task<Answer> send(Question& question, net::Waiter& waiter);
  net::Task<net::Wake> next_change(net::Waiter& waiter, TimePoint deadline);
  void ask_for_list();
  void announce();
  bool is_ready() const { return phase_ == Phase::running && !transport_->end(); }
  void redact(std::string& server_message) const;
  void tidy(ServerError& trouble) const;

  // server_life.cpp
  void start_if_due();
  net::Task<> live(net::Waiter& waiter);
  net::Task<> start_and_tend(net::Waiter& waiter);
  net::Task<std::optional<ServerError>> start(net::Waiter& waiter);
  TransportPtr open_transport();
  net::Task<> tend(net::Waiter& waiter);
  net::Task<std::optional<ServerError>> update_list(net::Waiter& waiter, TimePoint deadline);
  net::Task<> check_pulse(net::Waiter& waiter);
  void note_failure(ServerError trouble);

  const config::McpServer& settings() const { return *plan_.settings; }

  Plan plan_;
  TaskGroup& tasks_;
  net::Client& client_;
  std::function<void()> on_tools_changed_;

  Phase phase_ = Phase::stopped;
  TransportPtr transport_;
  Opening opening_ = Opening::modern_first;
  Backoff backoff_;
  ServerError last_failure_;
  std::uint64_t failed_starts_ = 0;
  std::function<void()> wake_life_ = [] {};
  std::function<void()> end_life_ = [] {};

  ToolListPtr tools_;
  TimePoint listed_at_;
  Duration fresh_for_{};
  // The list is being fetched while these differ.
  std::uint64_t lists_asked_ = 0;
  std::uint64_t lists_done_ = 0;
  TimePoint list_asked_at_;

  std::list<std::function<void()>> watchers_;  // at most one for each client's connection
  std::size_t users_ = 0;
  std::multiset<TimePoint> call_deadlines_;
  bool is_suspect_ = false;  // a request timed out, so it may be hung
  bool is_retired_ = false;
};

}  // namespace sluice::mcp
