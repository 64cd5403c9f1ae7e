#include <fmt/format.h>

#include <chrono>
#include <vector>

#include "chat.hpp"
#include "sluice/core/random.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect::chat {
namespace {

std::string usage_json(const Usage& usage) {
  return fmt::format(R"({{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{},)"
                     R"("prompt_tokens_details":{{"cached_tokens":{},"cache_write_tokens":{}}},)"
                     R"("completion_tokens_details":{{"reasoning_tokens":{}}}}})",
                     usage.input, usage.output, usage.total(), usage.cached, usage.cache_write,
                     usage.reasoning);
}

std::string opening(std::string_view object, const WriterOptions& options) {
  const auto now = std::chrono::floor<std::chrono::seconds>(WallClock::now().time_since_epoch());
  return fmt::format(R"({{"id":"{}","object":"{}","created":{},"model":{},)", random_id("chatcmpl-"), object,
                     now.count(), quote(options.model));
}

class StreamWriter final : public Writer {
 public:
  explicit StreamWriter(const WriterOptions& options)
      : opening_(opening("chat.completion.chunk", options)), wants_usage_(options.wants_usage) {
    delta(R"("role":"assistant","content":"")");
  }

  void text(Escaped piece) override { delta(R"("content":")", piece.bytes, "\""); }
  void reasoning(Escaped piece) override { delta(R"("reasoning_content":")", piece.bytes, "\""); }

  void call(std::size_t index, Escaped id, Escaped name) override {
    has_arguments_.resize(index + 1);
    delta(fmt::format(
        R"("tool_calls":[{{"index":{},"id":"{}","type":"function","function":{{"name":"{}","arguments":""}}}}])",
        index, id.bytes, name.bytes));
  }

  void arguments(std::size_t index, Escaped piece) override {
    has_arguments_.at(index) = true;
    delta(R"("tool_calls":[{"index":)", std::to_string(index), R"(,"function":{"arguments":")", piece.bytes,
          R"("}}])");
  }

  void finish(Finish reason, const Usage& usage) override {
    for (std::size_t index = 0; index < has_arguments_.size(); ++index) {
      if (!has_arguments_[index] && reason == Finish::tool_calls) arguments(index, {"{}"});
    }
    chunk(quote(name_of(reason)));
    if (wants_usage_)
      out_ += fmt::format("data: {}\"choices\":[],\"usage\":{}}}\n\n", opening_, usage_json(usage));
    out_ += "data: [DONE]\n\n";
  }

  void fail(const Failure& failure) override { out_ += error_event(Dialect::openai, failure); }

 private:
  void delta(const auto&... members) { chunk("null", members...); }

  void chunk(std::string_view finish_reason, const auto&... members) {
    write({"data: ", opening_, R"("choices":[{"index":0,"delta":{)", members..., R"(},"finish_reason":)",
           finish_reason, "}]}\n\n"});
  }

  std::string opening_;
  bool wants_usage_;
  std::vector<bool> has_arguments_;
};

class WholeWriter final : public Writer {
 public:
  explicit WholeWriter(const WriterOptions& options) : opening_(opening("chat.completion", options)) {}

  void text(Escaped piece) override { text_ += piece.bytes; }
  void reasoning(Escaped piece) override { reasoning_ += piece.bytes; }
  void call(std::size_t /*index*/, Escaped id, Escaped name) override {
    calls_.push_back({std::string(id.bytes), std::string(name.bytes)});
  }
  void arguments(std::size_t index, Escaped piece) override { calls_.at(index).arguments += piece.bytes; }

  void finish(Finish reason, const Usage& usage) override {
    out_ += opening_ + R"("choices":[{"index":0,"message":{"role":"assistant","content":)";
    out_ += text_.empty() && !calls_.empty() ? "null" : '"' + text_ + '"';
    if (!reasoning_.empty()) out_ += R"(,"reasoning_content":")" + reasoning_ + '"';
    for (const Call& call : calls_) {
      out_ += &call == calls_.data() ? R"(,"tool_calls":[)" : ",";
      out_ += fmt::format(R"({{"id":"{}","type":"function","function":{{"name":"{}","arguments":"{}"}}}})",
                          call.id, call.name, call.arguments.empty() ? "{}" : call.arguments);
    }
    if (!calls_.empty()) out_ += ']';
    out_ += fmt::format(R"(}},"finish_reason":"{}"}}],"usage":{}}})", name_of(reason), usage_json(usage));
  }

  void fail(const Failure& failure) override { out_ = error_body(Dialect::openai, failure); }

 private:
  struct Call {
    std::string id;
    std::string name;
    std::string arguments;
  };

  std::string opening_;
  std::string text_;
  std::string reasoning_;
  std::vector<Call> calls_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterOptions& options) {
  if (options.stream) return std::make_unique<StreamWriter>(options);
  return std::make_unique<WholeWriter>(options);
}

}  // namespace sluice::dialect::chat
