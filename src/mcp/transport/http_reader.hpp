#pragma once

#include "sluice/net/call.hpp"
#include "sluice/wire/sse.hpp"
#include "transport.hpp"

namespace sluice::mcp {

// The JSON-RPC messages in one HTTP response, whether that is JSON or a stream of events.
class HttpReader {
 public:
  // Where a stream that ended early can be resumed.
  struct ResumePoint {
    std::string event_id;
    Duration pause = 250ms;
  };

  HttpReader(net::Call& call, const config::McpServer& server, std::size_t longest_message);

  // Returns nothing at the end of the body, or when a stream that can be resumed is cut.
  net::Task<std::optional<RpcResponse>> next(TimePoint deadline);

  bool is_stream() const { return is_stream_; }
  const ResumePoint& resume_point() const { return resume_point_; }

 private:
  void update_resume_point(std::string_view event);

  net::Call& call_;
  const config::McpServer& server_;
  std::size_t longest_message_;
  bool is_stream_;
  bool has_ended_ = false;
  wire::SseFramer framer_;
  Buffer body_;
  ResumePoint resume_point_;
};

ServerError error_from(const net::CallError& error, const config::McpServer& server);

}  // namespace sluice::mcp
