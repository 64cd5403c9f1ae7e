#include "gateway/observe/background_poster.hpp"

#include <thread>

#include "sluice/net/call.hpp"
#include "sluice/net/client.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

constexpr std::size_t full_batch = std::size_t{512} << 10;
constexpr int most_tries = 3;
constexpr Duration post_interval = 1s;
constexpr Duration post_timeout = 10s;
constexpr Duration shutdown_grace = 1s;

struct PostError {
  std::string cause;
  bool is_temporary = true;
};

}  // namespace

PostTarget::PostTarget(std::string own_setting, const config::Receiver& receiver,
                       const config::Proxies& proxies)
    : setting(std::move(own_setting)),
      origin{receiver.url.address, receiver.url.tls ? net::TlsContext::for_client(receiver.ca_file) : nullptr,
             proxies.for_url(receiver.url)},
      host(receiver.url.host_header()),
      target(receiver.url.path.empty() ? "/" : receiver.url.path),
      headers(receiver.headers) {
  if (!receiver.url.query.empty()) target += '?' + receiver.url.query;
  if (!headers.has("content-type")) headers.add("Content-Type", "application/json");
}

// The thread and its loop. It sleeps while there is nothing to post.
class BackgroundPoster::Worker {
 public:
  explicit Worker(BackgroundPoster& poster) : poster_(poster) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop_(); }

  void wake() const { wake_(); }

 private:
  void run() {
    loops_[0].post([this] { net::spawn(deliver_all()); });
    loops_.run();
  }

  net::Task<> deliver_all() {
    while (!waiter_.cancelled()) {
      const auto batch = poster_.take();
      if (!batch && stopping_) break;
      if (!batch) {
        co_await waiter_.wait(never);
        continue;
      }
      co_await deliver(*batch);
      if (!batch->to->batch_start.empty() && batch->body.size() < full_batch) co_await pause();
    }
    loops_.stop();
  }

  net::Task<> deliver(const Batch& batch) {
    auto failure = co_await post(batch, false);
    for (int tries = 1; failure && failure->is_temporary && tries < most_tries && !waiter_.cancelled();
         ++tries) {
      co_await pause();
      failure = co_await post(batch, true);
    }
    const bool was_failing = std::exchange(is_failing_, failure.has_value());
    if (!failure) co_return;
    poster_.dropped_ += batch.items;
    if (was_failing) co_return;
    telemetry::Line(telemetry::Level::warn, "cannot deliver; check " + batch.to->setting)
        .add("cause", failure->cause);
  }

  net::Task<std::optional<PostError>> post(const Batch& batch, bool is_retry) {
    net::Call call(client_, waiter_);
    net::CallRequest request{.origin = batch.to->origin,
                             .target = batch.to->target,
                             .host = batch.to->host,
                             .headers = batch.to->headers,
                             .connect_timeout = post_timeout,
                             .deadline = Clock::now() + post_timeout,
                             .needs_new_connection = is_retry};
    request.body.emplace_back(batch.body);
    const auto error = co_await call.send(request);
    if (error) co_return PostError{error->reason.empty() ? "no answer in time" : error->reason};
    const int status = call.response().status;
    call.recycle();
    if (status / 100 == 2) co_return std::nullopt;
    co_return PostError{"HTTP " + std::to_string(status), status == 429 || status >= 500};
  }

  net::Task<> pause() {
    const TimePoint until = Clock::now() + post_interval;
    while (!stopping_ && Clock::now() < until) co_await waiter_.wait(until);
  }

  BackgroundPoster& poster_;
  net::LoopGroup loops_{1};
  net::Client client_{loops_};
  net::Waiter waiter_{loops_[0]};
  net::Timer give_up_{loops_[0], [this] { waiter_.cancel(); }};
  bool stopping_ = false;
  bool is_failing_ = false;
  std::function<void()> wake_ = waiter_.remote_signal();
  std::function<void()> stop_ = loops_[0].remote([this] {
    stopping_ = true;
    give_up_.set(Clock::now() + shutdown_grace);
    waiter_.signal();
  });
  std::jthread thread_{[this] { run(); }};
};

BackgroundPoster::BackgroundPoster() = default;

BackgroundPoster::~BackgroundPoster() = default;

void BackgroundPoster::send(const PostTargetPtr& to, std::string item) {
  const std::scoped_lock lock(mutex_);
  try {
    if (!worker_) worker_ = std::make_unique<Worker>(*this);
  } catch (const std::exception& error) {
    telemetry::Line(telemetry::Level::warn, "cannot start a thread for " + to->setting)
        .add("cause", error.what());
  }
  if (!worker_ || waiting_bytes_ + item.size() > most_waiting_bytes) {
    ++dropped_;
    return;
  }
  if (waiting_.empty()) worker_->wake();
  waiting_bytes_ += item.size();
  waiting_.push_back({to, std::move(item)});
}

std::optional<BackgroundPoster::Batch> BackgroundPoster::take() {
  std::vector<Batch> taken;
  {
    const std::scoped_lock lock(mutex_);
    std::size_t bytes = 0;
    const auto joins = [&](const Batch& next) {
      return taken.empty() || (next.to == taken[0].to && !next.to->batch_start.empty() && bytes < full_batch);
    };
    for (; !waiting_.empty() && joins(waiting_.front()); waiting_.pop_front()) {
      bytes += waiting_.front().body.size();
      taken.push_back(std::move(waiting_.front()));
    }
    waiting_bytes_ -= bytes;
  }
  if (taken.empty()) return std::nullopt;
  Batch batch{taken[0].to, taken[0].to->batch_start, 0};
  for (const Batch& item : taken) batch.body.append(batch.items++ == 0 ? "" : ",").append(item.body);
  batch.body += batch.to->batch_end;
  return batch;
}

}  // namespace sluice::gateway
