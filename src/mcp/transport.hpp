#pragma once

#include <map>

#include "sluice/config/mcp.hpp"
#include "sluice/mcp/protocol.hpp"
#include "sluice/mcp/server_error.hpp"
#include "sluice/net/client.hpp"
#include "task_group.hpp"

namespace sluice::mcp {

using Answer = Result<Message, ServerError>;  // a response, which may hold a JSON-RPC error

struct Question {
  std::string_view method;
  JsonValue params = JsonValue::object();
  Headers routing;  // for a modern server over HTTP
  TimePoint deadline;
  std::function<void(std::string)> on_progress;

  bool is_call() const { return method == "tools/call"; }
};

// One life of a server: a child from its start to its end, or a session. This part speaks JSON-RPC;
// a subclass moves the bytes.
class Transport : public std::enable_shared_from_this<Transport> {
 public:
  struct Setting {
    std::shared_ptr<const config::McpServer> server;
    TaskGroup& tasks;
    // Neither of these may wait, or use the transport.
    std::function<void()> on_tools_changed;
    std::function<void()> on_end;
  };

  explicit Transport(Setting setting) : setting_(std::move(setting)) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // A call that is given up is cancelled, and none is ever sent twice.
  net::Task<Answer> ask(const Question& question, net::Waiter& waiter);
  // Asks the least that any server answers.
  net::Task<Answer> ping(net::Waiter& waiter, TimePoint deadline);
  // For a message that gets no response.
  virtual net::Task<> tell(std::string message, net::Waiter& waiter, TimePoint deadline) = 0;
  // Has the server say when its tools change.
  virtual void listen() = 0;
  // Whether it may have ended with no sign of that here.
  virtual bool may_be_stale() const { return false; }
  // The end of what the server wrote to its standard error.
  virtual std::string last_words() const { return {}; }

  // Both end it. The first lets the server finish; the second does not.
  virtual void close() = 0;
  virtual void abandon(ServerError why) { finish(std::move(why)); }
  const std::optional<ServerError>& end() const { return end_; }

  void speak(std::string_view revision) { revision_ = revision; }
  const std::string& revision() const { return revision_; }
  bool is_modern() const { return revision_ == modern_revision; }

 protected:
  virtual net::Task<Answer> exchange(std::int64_t id, std::string text, const Question& question,
                                     net::Waiter& waiter) = 0;
  virtual bool cancels_by_notice() const { return true; }

  std::int64_t next_id() { return ++last_id_; }
  // A notification or a request from the server.
  void receive(const Message& message);
  void finish(ServerError why);

  const Setting& setting() const { return setting_; }
  // A list of tools must pass, however small the results are to be.
  std::size_t longest_message() const;
  static JsonValue listen_params() {
    return JsonValue::object({{"notifications", JsonValue::object({{"toolsListChanged", true}})}});
  }

 private:
  void post(std::string message);
  net::Task<> deliver(std::string message, net::Waiter& waiter);
  void report_progress(wire::Json params) const;

  Setting setting_;
  std::string revision_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, const Question*> wanting_progress_;
  std::size_t posts_under_way_ = 0;
  std::optional<ServerError> end_;
};

using TransportPtr = std::shared_ptr<Transport>;

// A child that cannot be started gives a transport that has ended.
TransportPtr open_stdio(Transport::Setting setting);
TransportPtr open_http(Transport::Setting setting, net::Client& client, net::Origin origin);

ServerError interruption(net::Wake wake);
ServerError too_large(const config::McpServer& server);

}  // namespace sluice::mcp
