#include <fmt/compile.h>

#include <charconv>

#include "connection.hpp"

namespace sluice::net {

void Connection::respond(int status, const Headers& headers, std::string_view body) {
  start_head(status, headers);
  if (status != 204)
    unsent_head_.append("Content-Length: ").append(std::to_string(body.size())).append("\r\n");
  unsent_head_ += "\r\n";
  std::array<std::string_view, 2> slices{unsent_head_, request().method == "HEAD" ? "" : body};
  response_complete_ = true;
  send(slices);
  unsent_head_.clear();
}

void Connection::begin_stream(int status, const Headers& headers) {
  start_head(status, headers);
  unsent_head_ += request().http_1_0 ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n";
}

void Connection::start_head(int status, const Headers& headers) {
  keep_alive_ =
      request().keep_alive && !request().http_1_0 && phase_ == Phase::after_body && !server_.draining;
  unsent_head_.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason_phrase(status));
  unsent_head_.append("\r\n").append(headers.lines());
  if (!keep_alive_) unsent_head_ += "Connection: close\r\n";
}

void Connection::send_chunk(std::string_view bytes, bool last) {
  const bool chunked = !request().http_1_0;
  std::array<char, 18> size_line{};
  std::array<std::string_view, 5> slices{unsent_head_, {}, bytes};
  // A chunk of no bytes would end the response.
  if (chunked && !bytes.empty()) {
    slices[1] = {size_line.data(), fmt::format_to(size_line.data(), FMT_COMPILE("{:x}\r\n"), bytes.size())};
    slices[3] = "\r\n";
  }
  if (chunked && last) slices[4] = "0\r\n\r\n";
  response_complete_ = last;
  send(slices);
  unsent_head_.clear();
}

void Connection::send(std::span<std::string_view> slices) {
  consume(slices, 0);
  // Only a response's end: for each event of a stream, the wait would cost more than it saves.
  const bool gives_way = response_complete_ && total_size(slices) <= largest_small_message;
  if (gives_way) socket_.give_way();
  while (!gives_way && backlog_.empty() && !slices.empty() && !client_left_) {
    const Io io = socket_.write(slices);
    if (io.status == IoStatus::blocked) break;
    client_left_ = io.status != IoStatus::ok;
    consume(slices, io.bytes);
  }
  if (client_left_) return;
  for (const auto slice : slices) backlog_ += slice;
}

void Connection::send_backlog() {
  while (!backlog_.empty() && !client_left_) {
    const std::array rest{std::string_view(backlog_).substr(backlog_sent_)};
    const Io io = socket_.write(rest);
    if (io.status == IoStatus::blocked) return;
    client_left_ = io.status != IoStatus::ok;
    backlog_sent_ += io.bytes;
    if (backlog_sent_ < backlog_.size()) continue;
    std::string().swap(backlog_);
    backlog_sent_ = 0;
  }
}

Task<bool> Connection::flushed() {
  TimePoint deadline = never;
  std::size_t sent_before = 0;
  while (!backlog_.empty() && !client_left_) {
    if (deadline == never || backlog_sent_ != sent_before)
      deadline = Clock::now() + server_.limits.client_timeout;
    sent_before = backlog_sent_;
    const Wake wake = co_await waiter_.wait(deadline);
    if (wake == Wake::timed_out) abort();
    if (wake != Wake::cancelled) continue;
    send_backlog();  // bytes that gave way may say why the response ends here
    break;
  }
  co_return backlog_.empty() && !client_left_;
}

void Connection::abort() {
  socket_.reset_on_close();
  client_left_ = true;
}

}  // namespace sluice::net
