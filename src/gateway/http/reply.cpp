#include "gateway/http/reply.hpp"

#include <algorithm>

#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::gateway {

Reply::Reply(net::Exchange& exchange, Dialect dialect)
    : exchange_(exchange), dialect_(dialect), request_id_(random_id("req_")) {
  headers_.add("X-Request-Id", request_id_);
}

void Reply::keep_alive(TimePoint hold_until, Duration interval) {
  keepalive_interval_ = interval;
  exchange_.on_alarm(
      [this] { write(exchange_.is_backlogged() ? "" : dialect::keepalive_event(dialect_, stage_)); });
  exchange_.set_alarm(hold_until);
}

void Reply::send_events(std::string_view events) {
  stage_ = dialect::StreamStage::in_answer;
  write(events);
}

void Reply::write(std::string_view events) {
  state_ = State::writing;
  begin_stream();
  exchange_.write(events);
  state_ = State::open;
  exchange_.set_alarm(Clock::now() + keepalive_interval_);
}

void Reply::end_stream(std::string_view last_events) {
  state_ = State::writing;
  begin_stream();
  exchange_.set_alarm(never);
  exchange_.end_stream(last_events);
  state_ = State::complete;
}

void Reply::begin_stream() {
  if (std::exchange(has_begun_, true)) return;
  headers_.add("Content-Type", "text/event-stream");
  headers_.add("Cache-Control", "no-cache");
  headers_.add("X-Accel-Buffering", "no");
  exchange_.begin_stream(200, std::exchange(headers_, {}));
}

void Reply::send(int status, std::string_view body) {
  state_ = State::writing;
  exchange_.set_alarm(never);
  exchange_.respond(status, headers_, body);
  state_ = State::complete;
}

void Reply::send_json(int status, std::string_view body) {
  if (!headers_.has("content-type")) headers_.add("Content-Type", "application/json");
  send(status, body);
}

void Reply::refuse(const Failure& failure) {
  if (has_begun_) {
    end_stream(dialect::error_event(dialect_, failure, stage_));
    return;
  }
  add_retry_headers(failure);
  if (failure.code == ErrorCode::invalid_api_key) headers_.add("WWW-Authenticate", "Bearer");
  if (failure.code == ErrorCode::unsupported_encoding) headers_.add("Accept-Encoding", "gzip, zstd");
  if (refuses_as_text_) {
    headers_.add("Content-Type", "text/plain; charset=utf-8");
    headers_.add("X-Content-Type-Options", "nosniff");
    send(failure.status(), failure.message + '\n');
  } else if (failure.reply && !failure.reply->body.empty()) {
    if (!failure.reply->content_type.empty()) headers_.add("Content-Type", failure.reply->content_type);
    headers_.add("X-Content-Type-Options", "nosniff");
    send_json(failure.status(), failure.reply->body);
  } else {
    send_json(failure.status(), dialect::error_body(dialect_, failure));
  }
}

void Reply::refuse_as_text_to_browsers() {
  refuses_as_text_ = contains(exchange_.request().headers.get("accept"), "text/html");
}

void Reply::end_after_exception(const Failure& failure) {
  if (state_ == State::open) {
    refuse(failure);
  } else if (state_ == State::writing) {
    exchange_.abort();
  }
}

void Reply::add_retry_headers(const Failure& failure) {
  if (failure.final) headers_.add("x-should-retry", "false");
  if (!failure.retry_after) return;
  const Duration wait = std::clamp<Duration>(*failure.retry_after, 1ms, dialect::longest_retry_after);
  const std::string seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(wait).count());
  headers_.add("Retry-After", seconds);
  headers_.add("retry-after-ms", std::to_string(std::chrono::ceil<std::chrono::milliseconds>(wait).count()));
  if (failure.code != ErrorCode::rate_limit_exceeded) return;
  const std::string unit(failure.limit ? failure.limit->unit : "requests");
  if (failure.limit) headers_.add("x-ratelimit-limit-" + unit, std::to_string(failure.limit->size));
  headers_.add("x-ratelimit-remaining-" + unit, "0");
  headers_.add("x-ratelimit-reset-" + unit, seconds + "s");
}

}  // namespace sluice::gateway
