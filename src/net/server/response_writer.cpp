#include "response_writer.hpp"

#include <fmt/compile.h>

#include <array>

#include "../message_reader.hpp"

namespace sluice::net {

void ResponseWriter::send_continue() {
  std::array<std::string_view, 1> head{"HTTP/1.1 100 Continue\r\n\r\n"};
  send(head);
}

void ResponseWriter::respond(int status, const Headers& headers, std::string_view body, bool keep_alive) {
  start_head(status, headers, keep_alive);
  if (status != 204)
    unsent_head_.append("Content-Length: ").append(std::to_string(body.size())).append("\r\n");
  unsent_head_ += "\r\n";
  std::array<std::string_view, 2> slices{unsent_head_, request_.method == "HEAD" ? "" : body};
  is_complete_ = true;
  send(slices);
  unsent_head_.clear();
}

void ResponseWriter::begin_stream(int status, const Headers& headers, bool keep_alive) {
  start_head(status, headers, keep_alive);
  unsent_head_ += request_.http_1_0 ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n";
}

void ResponseWriter::start_head(int status, const Headers& headers, bool keep_alive) {
  keeps_alive_ = keep_alive;
  unsent_head_.assign("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason_phrase(status));
  unsent_head_.append("\r\n").append(headers.lines());
  if (!keep_alive) unsent_head_ += "Connection: close\r\n";
}

void ResponseWriter::send_chunk(std::string_view bytes, bool last) {
  const bool chunked = !request_.http_1_0;
  std::array<char, 18> size_line{};
  std::array<std::string_view, 5> slices{unsent_head_, {}, bytes};
  // A chunk of no bytes would end the response.
  if (chunked && !bytes.empty()) {
    slices[1] = {size_line.data(), fmt::format_to(size_line.data(), FMT_COMPILE("{:x}\r\n"), bytes.size())};
    slices[3] = "\r\n";
  }
  if (chunked && last) slices[4] = "0\r\n\r\n";
  is_complete_ = last;
  send(slices);
  unsent_head_.clear();
}

void ResponseWriter::send(std::span<std::string_view> slices) {
  consume(slices, 0);
  // Only a response's last write yields. For each event of a stream, that would cost more than it saves.
  const bool yields = is_complete_ && total_size(slices) <= largest_small_message;
  if (yields) socket_.yield();
  while (!yields && backlog_.empty() && !slices.empty() && !client_left_) {
    const Io io = socket_.write(slices);
    if (io.status == IoStatus::blocked) break;
    client_left_ = io.status != IoStatus::ok;
    consume(slices, io.bytes);
  }
  if (client_left_) return;
  // Some of the bytes may have left. If the rest cannot be kept, nothing else may follow them.
  try {
    for (const auto slice : slices) backlog_ += slice;
  } catch (...) {
    abort();
    throw;
  }
}

void ResponseWriter::send_backlog() {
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

Task<bool> ResponseWriter::flushed(Waiter& waiter, Duration timeout) {
  TimePoint deadline = never;
  std::size_t sent_before = 0;
  while (!backlog_.empty() && !client_left_) {
    if (deadline == never || backlog_sent_ != sent_before) deadline = Clock::now() + timeout;
    sent_before = backlog_sent_;
    const Wake wake = co_await waiter.wait(deadline);
    if (wake == Wake::timed_out) abort();
    if (wake != Wake::cancelled) continue;
    send_backlog();  // the backlog may hold the error that tells the client why the response ends
    break;
  }
  co_return backlog_.empty() && !client_left_;
}

void ResponseWriter::abort() {
  socket_.reset_on_close();
  client_left_ = true;
}

}  // namespace sluice::net
