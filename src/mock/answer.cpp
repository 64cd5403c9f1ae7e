#include "answer.hpp"

#include <fmt/format.h>

#include "cloud/stream_format.hpp"
#include "compressor.hpp"
#include "errors.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/random.hpp"
#include "sluice/dialect/writer.hpp"
#include "validation.hpp"

namespace sluice::mock {
namespace {

constexpr std::string_view plain_text =
    "This answer comes from Sluice's simulated provider. No model was called.";

// Adds the cache writes by lifetime. The Messages writer gives only their sum, which would all be charged at
// the 5-minute rate.
std::string with_writes_by_lifetime(std::string ending, const Usage& usage) {
  const std::size_t at = ending.rfind(R"("cache_creation_input_tokens")");
  if (usage.cache_write == 0 || at == std::string::npos) return ending;
  const JsonValue writes =
      JsonValue::object({{"ephemeral_5m_input_tokens", usage.cache_write - usage.cache_write_long},
                         {"ephemeral_1h_input_tokens", usage.cache_write_long}});
  return ending.insert(at, R"("cache_creation":)" + writes.text() + ',');
}

// Replaces the reason in what a writer's finish() gave. The writers know only the usual ones.
std::string with_finish_reason(std::string ending, Dialect dialect, std::string_view reason) {
  std::string_view key = "finish_reason";
  if (dialect == Dialect::anthropic) key = "stop_reason";
  if (dialect == Dialect::gemini) key = "finishReason";
  const std::string opening =
      dialect == Dialect::responses ? R"("incomplete_details":{"reason":")" : fmt::format(R"("{}":")", key);
  const std::size_t start = ending.rfind(opening) + opening.size();
  return ending.replace(start, ending.find('"', start) - start, escape(reason));
}

class AnswerSender {
 public:
  AnswerSender(const Rule& rule, const Route& route, const dialect::RequestSummary& request,
               std::uint64_t signer, net::Exchange& exchange)
      : rule_(rule),
        route_(route),
        request_(request),
        exchange_(exchange),
        compressor_(rule.compression),
        writer_(dialect::make_writer(request.endpoint.dialect,
                                     {.model = request.model,
                                      .stream = request.stream,
                                      .wants_usage = request.wants_usage,
                                      .signature = sign(signer, route.is_claude() ? rule.reasoning : "")})) {}

  net::Task<> run(Usage usage) {
    Headers headers;
    headers.add("Content-Type", request_.stream ? stream_content_type(route_) : "application/json");
    add_request_id(route_.cloud, headers);
    compressor_.add_header(headers);
    exchange_.begin_stream(200, headers);
    if (request_.output_cap.value_or(most_tokens) <= 1) {
      usage.output = request_.output_cap.value_or(0);
      if (usage.output == 1) writer_->text({"This"});
      exchange_.end_stream(compressor_.last_piece(framed(ending(usage, dialect::Finish::length), usage)));
      co_return;
    }
    if (!rule_.reasoning.empty()) writer_->reasoning({escape(rule_.reasoning)});
    std::string_view text = rule_.calls.empty() ? plain_text : "";
    if (rule_.text) text = *rule_.text;
    for (std::int64_t round = 0; round < rule_.repeat; ++round) {
      for (std::string_view rest = text; !rest.empty();) {
        const bool should_continue = co_await next_piece();
        if (!should_continue) co_return;
        const std::string_view word = rest.substr(0, rest.find(' ', 1));
        writer_->text({escape(word)});
        rest.remove_prefix(word.size());
      }
    }
    for (std::size_t index = 0; index < rule_.calls.size(); ++index) {
      const ToolCall& call = rule_.calls[index];
      writer_->call_tool(index, {random_id("call_")},
                         {{escape(call.name)}, {escape(call.space)}, call.takes_text});
      const bool should_continue = co_await next_piece();
      if (!should_continue) co_return;
      writer_->arguments(index, {escape(call.arguments)});
    }
    const bool should_continue = co_await next_piece();
    if (!should_continue) co_return;
    usage.output = rule_.output_tokens.value_or(pieces_ - 1);
    exchange_.end_stream(compressor_.last_piece(framed(
        ending(usage, rule_.calls.empty() ? dialect::Finish::stop : dialect::Finish::tool_calls), usage)));
  }

 private:
  std::string ending(const Usage& usage, dialect::Finish usual) {
    using dialect::Finish;
    const Dialect dialect = request_.endpoint.dialect;
    // In Responses, only an incomplete answer has a reason.
    writer_->finish(rule_.finish && dialect == Dialect::responses ? Finish::length : usual, usage);
    std::string bytes = written();
    if (rule_.finish) bytes = with_finish_reason(std::move(bytes), dialect, *rule_.finish);
    if (dialect == Dialect::anthropic) bytes = with_writes_by_lifetime(std::move(bytes), usage);
    return bytes;
  }

  // Sends what has been written, and waits until the next piece is due. Returns false if the answer must stop
  // here.
  net::Task<bool> next_piece() {
    exchange_.write(compressor_.piece(framed(written())));
    const bool delivered = co_await exchange_.flushed();
    if (!delivered) co_return false;
    if (pieces_++ == rule_.break_after) {
      co_await break_off();
      co_return false;
    }
    if (rule_.pace == 0s) co_return true;
    co_return co_await exchange_.waiter().sleep_until(started_ + rule_.pace * pieces_);
  }

  net::Task<> break_off() {
    if (rule_.break_with == Rule::Break::silence) co_await exchange_.waiter().sleep_until(never);
    if (rule_.break_with == Rule::Break::error) writer_->fail(scripted_failure(rule_, 529));
    if (rule_.break_with == Rule::Break::reset) {
      exchange_.abort();
    } else {
      exchange_.end_stream(compressor_.last_piece(framed(written())));
    }
  }

  std::string written() {
    std::string bytes;
    writer_->drain_into(bytes);
    return bytes;
  }

  std::string framed(std::string bytes, const Usage& usage = {}) const {
    if (!request_.stream) return bytes;
    return in_stream_format(route_, std::move(bytes), usage, started_);
  }

  const Rule& rule_;
  const Route& route_;
  const dialect::RequestSummary& request_;
  net::Exchange& exchange_;
  Compressor compressor_;
  std::unique_ptr<dialect::Writer> writer_;
  TimePoint started_ = Clock::now();
  std::int64_t pieces_ = 0;
};

}  // namespace

net::Task<> send_answer(const Rule& rule, const Route& route, const dialect::RequestSummary& request,
                        std::uint64_t signer, Usage input, net::Exchange& exchange) {
  AnswerSender sender(rule, route, request, signer, exchange);
  co_await sender.run(input);
}

void send_count(const Route& route, Tokens count, net::Exchange& exchange) {
  std::string_view name = route.is_claude() ? "input_tokens" : "totalTokens";
  if (route.is_invoke()) name = "inputTokens";
  Headers headers;
  headers.add("Content-Type", "application/json");
  add_request_id(route.cloud, headers);
  exchange.respond(200, headers, JsonValue::object({{name, count}}).text());
}

Failure scripted_failure(const Rule& rule, int status) {
  ErrorCode code = status < 500 ? ErrorCode::invalid_request : ErrorCode::overloaded;
  if (status == 429) code = ErrorCode::rate_limit_exceeded;
  return {.code = code,
          .message = rule.message,
          .retry_after = rule.retry_after,
          .reply = ProviderReply{.status = status},
          .provider_type = status == 529 ? "overloaded_error" : ""};
}

}  // namespace sluice::mock
