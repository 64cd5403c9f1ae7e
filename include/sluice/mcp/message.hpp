#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "sluice/core/buffer.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::mcp {

// A JSON text with its index. Every value in it is valid JSON on one line, so it can be copied unchanged into
// another message, on any transport.
class Message {
 public:
  // The error is a predicate, such as "is not valid UTF-8"; the caller adds the subject.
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

}  // namespace sluice::mcp
