#include <fmt/format.h>

#include <array>
#include <utility>

#include "../neutral/block_writer.hpp"
#include "messages.hpp"
#include "sluice/core/random.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect::messages {
namespace {

std::string usage_json(const Usage& usage) {
  return fmt::format(R"({{"input_tokens":{},"cache_read_input_tokens":{},"cache_creation_input_tokens":{},)"
                     R"("output_tokens":{},"output_tokens_details":{{"thinking_tokens":{}}}}})",
                     usage.fresh(), usage.cached, usage.cache_write, usage.output, usage.reasoning);
}

std::string stop_members(Finish reason) {
  constexpr std::array<std::string_view, 4> reasons{"end_turn", "tool_use", "max_tokens", "refusal"};
  return fmt::format(R"("stop_reason":"{}","stop_sequence":null)",
                     reasons.at(static_cast<std::size_t>(reason)));
}

std::string message_json(const std::string& model, std::string_view content, std::string_view stop,
                         const Usage& usage) {
  return fmt::format(
      R"({{"id":"{}","type":"message","role":"assistant","model":{},"content":[{}],{},"usage":{}}})",
      random_id("msg_"), quote(model), content, stop, usage_json(usage));
}

class MessagesWriter : public BlockWriter {
 protected:
  static std::string block_json(const Block& block, Escaped content, std::string_view signature) {
    if (block.kind == Block::Kind::text)
      return fmt::format(R"({{"type":"text","text":"{}"}})", content.bytes);
    if (block.kind == Block::Kind::reasoning) {
      return fmt::format(R"({{"type":"thinking","thinking":"{}","signature":"{}"}})", content.bytes,
                         signature);
    }
    return fmt::format(R"({{"type":"tool_use","id":"{}","name":"{}","input":{}}})", block.call_id, block.name,
                       arguments_object(content));
  }
};

class StreamWriter final : public MessagesWriter {
 public:
  // Usage is known only at the end, where it replaces these zeros.
  explicit StreamWriter(const WriterOptions& options) : signature_(options.signature) {
    event("message_start", R"(,"message":)" + message_json(options.model, "",
                                                           R"("stop_reason":null,"stop_sequence":null)", {}));
  }

  void fail(const Failure& failure) override { out_ += error_event(Dialect::anthropic, failure); }

 private:
  void on_open(const Block& block) override {
    event("content_block_start",
          fmt::format(R"(,"index":{},"content_block":{})", block.index, block_json(block, {}, "")));
  }

  void on_piece(const Block& block, Escaped piece) override {
    switch (block.kind) {
      case Block::Kind::text: delta(block, "text_delta", "text", piece); break;
      case Block::Kind::reasoning: delta(block, "thinking_delta", "thinking", piece); break;
      case Block::Kind::call: delta(block, "input_json_delta", "partial_json", piece); break;
    }
  }

  void on_close(const Block& block) override {
    if (block.kind == Block::Kind::reasoning) delta(block, "signature_delta", "signature", {signature_});
    event("content_block_stop", fmt::format(R"(,"index":{})", block.index));
  }

  void on_finish(Finish reason, const Usage& usage) override {
    event("message_delta",
          fmt::format(R"(,"delta":{{{}}},"usage":{})", stop_members(reason), usage_json(usage)));
    event("message_stop", "");
  }

  void delta(const Block& block, std::string_view type, std::string_view field, Escaped piece) {
    event("content_block_delta",
          fmt::format(R"(,"index":{},"delta":{{"type":"{}","{}":")", block.index, type, field), piece.bytes,
          R"("})");
  }

  void event(std::string_view type, const auto&... more_members) {
    write({"event: ", type, "\ndata: {\"type\":\"", type, "\"", more_members..., "}\n\n"});
  }

  std::string signature_;
};

class WholeWriter final : public MessagesWriter {
 public:
  explicit WholeWriter(WriterOptions options) : options_(std::move(options)) {}

  void fail(const Failure& failure) override { out_ = error_body(Dialect::anthropic, failure); }

 private:
  void on_close(const Block& block) override {
    if (!content_.empty()) content_ += ',';
    content_ += block_json(block, {block.content}, options_.signature);
  }

  void on_finish(Finish reason, const Usage& usage) override {
    out_ = message_json(options_.model, content_, stop_members(reason), usage);
  }

  WriterOptions options_;
  std::string content_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterOptions& options) {
  if (options.stream) return std::make_unique<StreamWriter>(options);
  return std::make_unique<WholeWriter>(options);
}

}  // namespace sluice::dialect::messages
