#include "support/provider.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/chat.hpp"

namespace sluice::test {
namespace {

std::string head(int status, const HeaderLines& headers, std::string_view usual_type) {
  std::string text = fmt::format("HTTP/1.1 {} Scripted\r\n", status);
  for (const auto& line : headers) text += line + "\r\n";
  if (!contains(text, "Content-Type")) text += fmt::format("Content-Type: {}\r\n", usual_type);
  return text;
}

}  // namespace

void ProviderCall::reply(int status, std::string_view body, const HeaderLines& headers) {
  has_ended_ = connection_.send(fmt::format("{}Content-Length: {}\r\n\r\n{}",
                                            head(status, headers, "application/json"), body.size(), body));
}

ProviderCall& ProviderCall::open_stream(const HeaderLines& headers) {
  connection_.send(head(200, headers, "text/event-stream; charset=utf-8") +
                   "Transfer-Encoding: chunked\r\n\r\n");
  return *this;
}

bool ProviderCall::send(std::string_view bytes) {
  return bytes.empty() || connection_.send(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes));
}

void ProviderCall::end_stream() {
  has_ended_ = connection_.send("0\r\n\r\n");
}

void ProviderCall::stream(std::string_view events) {
  open_stream();
  has_ended_ = connection_.send((events.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", events.size(), events)) +
                                "0\r\n\r\n");
}

Provider::Provider(ssl_ctx_st* tls)
    : tls_(tls),
      listener_(listen_on_any_port(port_)),
      standing_(answers()),
      acceptor_([this] { accept_all(); }) {}

Provider::~Provider() {
  ::shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  ::close(listener_);
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  close_connections();
  for (auto& thread : threads_) thread.join();
}

void Provider::always(Script script) {
  const std::scoped_lock lock(mutex_);
  standing_ = std::move(script);
}

Provider& Provider::next(Script script) {
  const std::scoped_lock lock(mutex_);
  queued_.push_back(std::move(script));
  return *this;
}

std::vector<Message> Provider::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

std::size_t Provider::connections() {
  const std::scoped_lock lock(mutex_);
  return threads_.size();
}

bool Provider::wait_for_requests(std::size_t count) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return requests_.size() >= count; });
}

bool Provider::wait_until_quiet() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience / 2, [&] { return running_ == 0; });
}

void Provider::close_connections() {
  std::unique_lock lock(mutex_);
  for (const Connection* connection : open_) connection->interrupt();
  changed_.wait_for(lock, patience, [&] { return open_.empty(); });
}

void Provider::accept_all() {
  while (true) {
    const int descriptor = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (descriptor < 0) return;
    const std::scoped_lock lock(mutex_);
    threads_.emplace_back([this, descriptor] { serve(descriptor); });
  }
}

void Provider::serve(int descriptor) {
  Connection connection(descriptor);
  std::unique_lock lock(mutex_);
  if (stopping_) return;
  open_.insert(&connection);
  lock.unlock();
  bool usable = tls_ == nullptr || connection.accept_tls(tls_);
  for (Message request; usable && connection.read_head(request);) {
    if (!request.complete && !connection.read_some_body(request)) break;
    ProviderCall call(connection, request);
    take_script(request)(call);
    usable = call.has_ended();
    const std::scoped_lock finished(mutex_);
    --running_;
    changed_.notify_all();
  }
  lock.lock();
  open_.erase(&connection);
  changed_.notify_all();
}

Script Provider::take_script(const Message& request) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back(request);
  ++running_;
  changed_.notify_all();
  if (queued_.empty()) return standing_;
  Script script = std::move(queued_.front());
  queued_.pop_front();
  return script;
}

}  // namespace sluice::test
