#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/core/json_value.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::mcp {

// The revision with no handshake, whose every request says what it speaks.
inline constexpr std::string_view modern_revision = "2026-07-28";
// Those that begin with `initialize`, the newest first.
inline constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                                     "2024-11-05"};
bool is_handshake_revision(std::string_view revision);

// How the relay introduces itself, to servers and to clients.
JsonValue own_identity();

inline constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";

namespace rpc {
inline constexpr int parse_error = -32700;
inline constexpr int invalid_request = -32600;
inline constexpr int unknown_method = -32601;
inline constexpr int invalid_params = -32602;
inline constexpr int header_mismatch = -32020;
inline constexpr int missing_capability = -32021;
inline constexpr int unsupported_revision = -32022;
}  // namespace rpc

// A JSON text with its index. Any value in it is valid and on one line, so it may go as it is into
// another message, on any transport.
class Message {
 public:
  // The error follows a subject: "is not valid UTF-8".
  static Result<Message, std::string> read(Buffer text);

  wire::Json root() const { return document_.root(); }
  wire::Json operator[](std::string_view key) const { return root()[key]; }
  std::size_t size() const { return text_.size(); }

  bool is_response() const { return root()["result"].exists() || root()["error"].is_object(); }
  bool is_json_rpc() const { return root()["jsonrpc"].exists() && (is_response() || root()["method"]); }

 private:
  Message(Buffer text, wire::JsonDocument document)
      : text_(std::move(text)), document_(std::move(document)) {}

  Buffer text_;
  wire::JsonDocument document_;
};

// An id that is given as text is JSON. Params and results are objects.
struct RequestForm {
  std::int64_t id = 0;
  std::string_view method;
  JsonValue params = JsonValue::object();
  bool is_modern = false;
  bool wants_progress = false;  // under its id
};
std::string write_request(RequestForm request);
std::string write_notification(std::string_view method, const JsonValue& params = JsonValue::object());
std::string write_result(std::string_view id, const JsonValue& result = JsonValue::object());
std::string write_error(std::string_view id, int code, std::string_view message,
                        const std::optional<JsonValue>& data = std::nullopt);

// As Mcp-Name and Mcp-Param-* carry it: plain where that is safe, else in the second form.
std::string header_value(std::string_view text);
std::string encoded_header_value(std::string_view text);

}  // namespace sluice::mcp
