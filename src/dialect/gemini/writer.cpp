#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "../neutral/block_writer.hpp"
#include "gemini.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect::gemini {
namespace {

// In JSON a line can end only between values, but it would end the event.
std::string on_one_line(std::string json) {
  std::ranges::replace_if(json, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return json;
}

class GeminiWriter final : public BlockWriter {
 public:
  explicit GeminiWriter(WriterOptions options)
      : options_(std::move(options)), is_translation_(options_.signature == no_signature) {}

  void fail(const Failure& failure) override {
    out_ += is_translation_ ? error_event(Dialect::gemini, failure)
                            : error_body(Dialect::gemini, failure) + "\r\n\r\n";
  }

 private:
  void on_piece(const Block& block, Escaped piece) override {
    if (block.kind == Block::Kind::call) return;
    add_part(fmt::format(R"({{"text":"{}"{}}})", piece.bytes,
                         block.kind == Block::Kind::reasoning ? R"(,"thought":true)" : ""));
  }

  // A call comes whole or not at all. A translation's has an id and no signature, since clients decode a
  // signature as base64. Google's own has no id, and only the first is signed.
  void on_close(const Block& block) override {
    if (block.kind != Block::Kind::call || (block.cut_short && is_translation_)) return;
    const std::string id = is_translation_ ? R"("id":")" + block.call_id + "\"," : "";
    const std::string signature = is_translation_ ? "" : std::exchange(options_.signature, {});
    add_part(fmt::format(R"({{"functionCall":{{{}"name":"{}","args":{}}}{}}})", id, block.name,
                         on_one_line(arguments_object({block.content})),
                         signature.empty() ? "" : R"(,"thoughtSignature":")" + signature + '"'));
  }

  void on_finish(Finish reason, const Usage& usage) override {
    constexpr std::array<std::string_view, 4> reasons{"STOP", "STOP", "MAX_TOKENS", "SAFETY"};
    write(parts_.empty() ? R"({"text":""})" : parts_,
          fmt::format(R"(,"finishReason":"{}")", reasons.at(static_cast<std::size_t>(reason))),
          fmt::format(R"(,"usageMetadata":{{"promptTokenCount":{},"cachedContentTokenCount":{},)"
                      R"("candidatesTokenCount":{},"thoughtsTokenCount":{},"totalTokenCount":{}}})",
                      usage.input, usage.cached, usage.output - usage.reasoning, usage.reasoning,
                      usage.total()));
  }

  void add_part(std::string_view part) {
    if (options_.stream) {
      write(part, "", "");
    } else {
      parts_.append(parts_.empty() ? "" : ",").append(part);
    }
  }

  void write(std::string_view parts, std::string_view finish, std::string_view usage) {
    if (options_.stream) out_ += "data: ";
    out_ += fmt::format(
        R"({{"candidates":[{{"content":{{"role":"model","parts":[{}]}}{},"index":0}}]{},"modelVersion":{}}})",
        parts, finish, usage, quote(options_.model));
    if (options_.stream) out_ += "\r\n\r\n";
  }

  WriterOptions options_;
  bool is_translation_;
  std::string parts_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterOptions& options) {
  return std::make_unique<GeminiWriter>(options);
}

}  // namespace sluice::dialect::gemini
