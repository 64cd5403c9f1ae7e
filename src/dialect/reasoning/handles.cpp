#include "handles.hpp"

#include "reasoning_restore.hpp"
#include "sluice/dialect/writer.hpp"

namespace sluice::dialect {
namespace {

class HandleCollector {
 public:
  explicit HandleCollector(std::size_t most) : most_(most) {}

  void read_chat_message(wire::Json message) {
    if (!message["role"].is("assistant")) return;
    add(Handle::Kind::reasoning_text, message["reasoning_content"].or_else(message["reasoning"]));
    const wire::Json call = message["tool_calls"].first();
    add(Handle::Kind::first_call_id, call["id"], call["function"]["arguments"]);
  }

  void read_anthropic_message(wire::Json message) {
    if (!message["role"].is("assistant")) return;
    wire::Json first_call;
    for (const wire::Json block : message["content"]) {
      const wire::Json type = block["type"];
      if (type.is("tool_use")) {
        first_call = first_call.or_else(block);
      } else if (type.is("thinking") || type.is("redacted_thinking")) {
        add(Handle::Kind::signature, block["signature"].or_else(block["data"]));
        add(Handle::Kind::reasoning_text, block["thinking"]);
      }
    }
    add(Handle::Kind::first_call_id, first_call["id"], first_call["input"]);
  }

  void read_responses_item(wire::Json item) {
    const wire::Json type = item["type"];
    if (type.is("reasoning")) {
      add(Handle::Kind::signature, item["encrypted_content"]);
      add(Handle::Kind::reasoning_text, item["summary"].first().or_else(item["content"].first())["text"]);
    } else if (type.escaped().bytes.ends_with("_call")) {
      if (item["call_id"].is_string() && !std::exchange(answer_has_call_, true))
        add(Handle::Kind::first_call_id, item["call_id"], item["arguments"]);
    } else if (!item["role"].is("assistant")) {
      answer_has_call_ = false;
    }
  }

  void read_gemini_turn(wire::Json turn) {
    if (!turn["role"].is("model")) answer_has_call_ = false;
    for (const wire::Json part : turn["parts"]) {
      if (const wire::Json signature = part["thoughtSignature"]; !signature.is(unsigned_call.bytes))
        add(Handle::Kind::signature, signature);
      const wire::Json call = part["functionCall"];
      if (call && !std::exchange(answer_has_call_, true))
        add(Handle::Kind::first_call_id, call["id"], call["args"]);
    }
  }

  std::deque<Handle> take() { return std::move(handles_); }

 private:
  void add(Handle::Kind kind, wire::Json value, wire::Json arguments = {}) {
    const Escaped text = value.escaped();
    if (text.empty() || text.bytes == no_signature) return;
    handles_.push_back({kind, text, arguments});
    if (handles_.size() > most_) handles_.pop_front();
  }

  std::size_t most_;
  std::deque<Handle> handles_;
  bool answer_has_call_ = false;
};

}  // namespace

std::deque<Handle> handles_of(const Request& request, std::size_t most) {
  const Dialect client = request.summary.endpoint.dialect;
  HandleCollector collector(most);
  for (const wire::Json message : request.conversation) {
    if (client == Dialect::anthropic) {
      collector.read_anthropic_message(message);
    } else if (client == Dialect::responses) {
      collector.read_responses_item(message);
    } else if (client == Dialect::gemini) {
      collector.read_gemini_turn(message);
    } else {
      collector.read_chat_message(message);
    }
  }
  return collector.take();
}

}  // namespace sluice::dialect
