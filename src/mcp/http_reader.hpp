#pragma once

#include "sluice/net/call.hpp"
#include "sluice/wire/sse.hpp"
#include "transport.hpp"

namespace sluice::mcp {

// The JSON-RPC messages in one HTTP response, whether that is JSON or a stream of events.
class HttpReader {
 public:
  // Where a stream that ended early may be taken up again.
  struct Bookmark {
    std::string event_id;
    Duration pause = 250ms;
  };

  HttpReader(net::Call& call, const config::McpServer& server, std::size_t longest_message);

  // Nothing at the body's end, or where a stream with a bookmark is cut.
  net::Task<std::optional<Answer>> next(TimePoint deadline);

  bool is_stream() const { return is_stream_; }
  const Bookmark& bookmark() const { return bookmark_; }

 private:
  void note_bookmark(std::string_view event);

  net::Call& call_;
  const config::McpServer& server_;
  std::size_t longest_message_;
  bool is_stream_;
  bool has_ended_ = false;
  wire::SseFramer framer_;
  Buffer body_;
  Bookmark bookmark_;
};

ServerError error_from(const net::CallError& error, const config::McpServer& server);

}  // namespace sluice::mcp
