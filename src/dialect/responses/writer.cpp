#include <fmt/format.h>

#include <array>
#include <utility>

#include "../neutral/block_writer.hpp"
#include "responses.hpp"
#include "sluice/core/random.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect::responses {
namespace {

std::string usage_json(const Usage& usage) {
  return fmt::format(
      R"({{"input_tokens":{},"input_tokens_details":{{"cached_tokens":{},"cache_write_tokens":{}}},)"
      R"("output_tokens":{},"output_tokens_details":{{"reasoning_tokens":{}}},"total_tokens":{}}})",
      usage.input, usage.cached, usage.cache_write, usage.output, usage.reasoning, usage.total());
}

std::string text_part(std::string_view text) {
  return fmt::format(R"({{"type":"output_text","text":"{}","annotations":[]}})", text);
}

std::string summary_part(std::string_view text) {
  return fmt::format(R"({{"type":"summary_text","text":"{}"}})", text);
}

// The final event repeats the whole response, so a stream and a document are built alike.
class ResponsesWriter final : public BlockWriter {
 public:
  explicit ResponsesWriter(WriterOptions options) : options_(std::move(options)) {}

  void begin() {
    const std::string response =
        R"("response":)" + response_json("in_progress", R"("error":null,"usage":null)");
    event("response.created", response);
    event("response.in_progress", response);
  }

  // OpenAI's SDK throws on the first of these events, and Codex acts on the second.
  void fail(const Failure& failure) override {
    const std::string body = error_body(Dialect::responses, with_wait_in_message(failure));
    const std::string error = body.substr(1, body.size() - 2);
    event("error", error);
    event("response.failed", R"("response":)" + response_json("failed", error + R"(,"usage":null)"));
    if (!options_.stream) out_ = body;
  }

 private:
  // Inside a stream, this sentence in the message is the only way to make Codex wait.
  static Failure with_wait_in_message(Failure failure) {
    if (failure.retry_after) {
      failure.message += fmt::format(" Please try again in {}s.",
                                     std::chrono::ceil<std::chrono::seconds>(*failure.retry_after).count());
    }
    return failure;
  }

  void on_open(const Block& block) override {
    constexpr std::array<std::string_view, 3> prefixes{"msg", "rs", "fc"};
    const std::string_view prefix =
        block.takes_text ? "ctc" : prefixes.at(static_cast<std::size_t>(block.kind));
    item_id_ = random_id(std::string(prefix).append(options_.signature == no_signature ? own_id_tag : "_"));
    item_event("response.output_item.added", block, item_json(block, "", "in_progress"));
    if (block.kind == Block::Kind::text) {
      part_event("response.content_part.added", block, R"("part":)" + text_part(""));
    } else if (block.kind == Block::Kind::reasoning) {
      part_event("response.reasoning_summary_part.added", block, R"("part":)" + summary_part(""));
    }
  }

  void on_piece(const Block& block, Escaped piece) override {
    // A custom tool's text is known only once the arguments around it are whole.
    if (options_.stream && !block.takes_text) content_event(block, ".delta", "delta", piece.bytes);
  }

  void on_close(const Block& block) override {
    const std::string unwrapped = block.takes_text ? unwrap_text_input({block.content}) : "";
    const std::string_view content = block.takes_text ? unwrapped : block.content;
    if (block.takes_text) content_event(block, ".delta", "delta", content);
    content_event(block, ".done", content_field(block), content);
    if (block.kind == Block::Kind::text) {
      part_event("response.content_part.done", block, R"("part":)", text_part(content));
    } else if (block.kind == Block::Kind::reasoning) {
      part_event("response.reasoning_summary_part.done", block, R"("part":)", summary_part(content));
    }
    const std::string item = item_json(block, content, block.cut_short ? "incomplete" : "completed");
    item_event("response.output_item.done", block, item);
    output_.append(output_.empty() ? "" : ",").append(item);
  }

  void on_finish(Finish reason, const Usage& usage) override {
    const bool whole = reason == Finish::stop || reason == Finish::tool_calls;
    const std::string status = whole ? "completed" : "incomplete";
    const std::string_view details =
        reason == Finish::length ? R"({"reason":"max_output_tokens"})" : R"({"reason":"content_filter"})";
    const std::string response =
        response_json(status, fmt::format(R"("error":null,"incomplete_details":{},"usage":{})",
                                          whole ? "null" : details, usage_json(usage)));
    event("response." + status, R"("response":)", response);
    if (!options_.stream) out_ = response;
  }

  static std::string_view content_field(const Block& block) {
    if (block.kind != Block::Kind::call) return "text";
    return block.takes_text ? "input" : "arguments";
  }

  std::string item_json(const Block& block, std::string_view content, std::string_view status) const {
    if (block.kind == Block::Kind::text) {
      return fmt::format(R"({{"id":"{}","type":"message","status":"{}","role":"assistant","content":[{}]}})",
                         item_id_, status, content.empty() ? "" : text_part(content));
    }
    if (block.kind == Block::Kind::reasoning) {
      return fmt::format(R"({{"id":"{}","type":"reasoning","summary":[{}],"encrypted_content":"{}"}})",
                         item_id_, content.empty() ? "" : summary_part(content), options_.signature);
    }
    return fmt::format(R"({{"id":"{}","type":"{}","status":"{}","call_id":"{}",{}"name":"{}","{}":"{}"}})",
                       item_id_, block.takes_text ? "custom_tool_call" : "function_call", status,
                       block.call_id, block.space.empty() ? "" : R"("namespace":")" + block.space + "\",",
                       block.name, content_field(block), content);
  }

  std::string response_json(std::string_view status, std::string_view more_members) const {
    return fmt::format(
        R"({{"id":"{}","object":"response","created_at":{},"model":{},"status":"{}","output":[{}],{}}})", id_,
        WallClock::to_time_t(created_), quote(options_.model), status, output_, more_members);
  }

  void content_event(const Block& block, std::string_view suffix, std::string_view field,
                     std::string_view content) {
    constexpr std::array<std::string_view, 3> stems{"response.output_text", "response.reasoning_summary_text",
                                                    "response.function_call_arguments"};
    std::string type(block.takes_text ? "response.custom_tool_call_input"
                                      : stems.at(static_cast<std::size_t>(block.kind)));
    part_event(type.append(suffix), block, "\"", field, R"(":")", content, "\"");
  }

  void part_event(std::string_view type, const Block& block, const auto&... members) {
    constexpr std::array<std::string_view, 3> positions{R"("content_index":0,)", R"("summary_index":0,)", ""};
    event(type, fmt::format(R"("item_id":"{}","output_index":{},)", item_id_, block.index),
          positions.at(static_cast<std::size_t>(block.kind)), members...);
  }

  void item_event(std::string_view type, const Block& block, std::string_view item) {
    event(type, fmt::format(R"("output_index":{},"item":)", block.index), item);
  }

  void event(std::string_view type, const auto&... members) {
    if (!options_.stream) return;
    write({fmt::format("event: {0}\ndata: {{\"type\":\"{0}\",\"sequence_number\":{1},", type, sequence_++),
           members..., "}\n\n"});
  }

  WriterOptions options_;
  std::string id_ = random_id("resp_");
  WallTime created_ = WallClock::now();
  std::string item_id_;  // of the open item
  std::string output_;   // the closed items
  std::size_t sequence_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterOptions& options) {
  auto writer = std::make_unique<ResponsesWriter>(options);
  writer->begin();
  return writer;
}

std::string failure_events(const Failure& failure) {
  ResponsesWriter writer({.stream = true});
  writer.fail(failure);
  std::string events;
  writer.drain_into(events);
  return events;
}

}  // namespace sluice::dialect::responses
