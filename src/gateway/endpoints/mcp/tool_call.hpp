#pragma once

#include "relay.hpp"
#include "sluice/mcp/formats.hpp"

namespace sluice::gateway {

// One call of a tool, from its name to its row in the ledger, by whichever route it came.
class ToolCall {
 public:
  ToolCall(const ToolVisit& visit, mcp::Invocation invocation);
  ToolCall(const ToolCall&) = delete;
  ToolCall& operator=(const ToolCall&) = delete;
  ~ToolCall();

  // On return its slots are free and its row is written.
  net::Task<Result<mcp::ToolResult>> run(mcp::Hub::OnProgress on_progress);
  // As a hang-up would, but the client is still there. It may run the call to its end; so call it last.
  void cancel();

  // The server's own name for the tool, once that is found.
  const mcp::ToolName& name() const { return invocation_.name; }
  Duration took() const { return record_.took; }

 private:
  using Refusal = std::optional<Failure>;

  void identify();
  net::Task<Refusal> find_tool();
  net::Task<Refusal> admit();
  net::Task<Result<mcp::ToolResult>> send(mcp::Hub::OnProgress on_progress);
  Failure failure_from(const mcp::ServerError& trouble);
  Failure cancellation() const;
  void record(int status, std::string_view outcome);
  void log() const;

  const ToolVisit& visit_;
  Services& services_;
  const config::Config& config_;
  net::Waiter& waiter_;
  mcp::Invocation invocation_;
  TimePoint arrived_ = Clock::now();
  RequestRecord record_;
  std::string note_;  // for the log, so Sluice's own words only
  bool was_cancelled_ = false;
  const config::McpServer* server_ = nullptr;
  mcp::ToolListPtr list_;
  const mcp::Tool* tool_ = nullptr;
  Lease lease_;
  std::optional<Traffic::Entry> listing_;
};

}  // namespace sluice::gateway
