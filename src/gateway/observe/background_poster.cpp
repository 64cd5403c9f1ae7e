#include "courier.hpp"

#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

constexpr std::size_t full_batch = std::size_t{512} << 10;
constexpr int most_tries = 3;
constexpr Duration pause = 1s;
constexpr Duration post_timeout = 10s;
constexpr Duration last_chance = 1s;

struct Trouble {
  std::string cause;
  bool may_pass = true;
};

}  // namespace

Mailbox::Mailbox(std::string own_setting, const config::Receiver& receiver, const config::Proxies& proxies)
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
class Courier::Round {
 public:
  explicit Round(Courier& courier) : courier_(courier) {}
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round() { stop_(); }

  void wake() const { wake_(); }

 private:
  void run() {
    loops_[0].post([this] { net::spawn(deliver_all()); });
    loops_.run();
  }

  net::Task<> deliver_all() {
    while (!waiter_.cancelled()) {
      const auto parcel = courier_.take();
      if (!parcel && stopping_) break;
      if (!parcel) {
        co_await waiter_.wait(never);
        continue;
      }
      co_await deliver(*parcel);
      if (!parcel->to->batch_start.empty() && parcel->body.size() < full_batch) co_await rest();
    }
    loops_.stop();
  }

  net::Task<> deliver(const Parcel& parcel) {
    auto trouble = co_await post(parcel, false);
    for (int tries = 1; trouble && trouble->may_pass && tries < most_tries && !waiter_.cancelled(); ++tries) {
      co_await rest();
      trouble = co_await post(parcel, true);
    }
    const bool was_failing = std::exchange(is_failing_, trouble.has_value());
    if (!trouble) co_return;
    courier_.dropped_ += parcel.items;
    if (was_failing) co_return;
    telemetry::Line(telemetry::Level::warn, "cannot deliver; check " + parcel.to->setting)
        .add("cause", trouble->cause);
  }

  net::Task<std::optional<Trouble>> post(const Parcel& parcel, bool is_retry) {
    net::Call call(client_, waiter_);
    net::CallRequest request{.origin = parcel.to->origin,
                             .target = parcel.to->target,
                             .host = parcel.to->host,
                             .headers = parcel.to->headers,
                             .connect_timeout = post_timeout,
                             .deadline = Clock::now() + post_timeout,
                             .needs_new_connection = is_retry};
    request.body.emplace_back(parcel.body);
    const auto error = co_await call.send(request);
    if (error) co_return Trouble{error->reason.empty() ? "no answer in time" : error->reason};
    const int status = call.response().status;
    call.recycle();
    if (status / 100 == 2) co_return std::nullopt;
    co_return Trouble{"HTTP " + std::to_string(status), status == 429 || status >= 500};
  }

  net::Task<> rest() {
    const TimePoint until = Clock::now() + pause;
    while (!stopping_ && Clock::now() < until) co_await waiter_.wait(until);
  }

  Courier& courier_;
  net::LoopGroup loops_{1};
  net::Client client_{loops_};
  net::Waiter waiter_{loops_[0]};
  net::Timer give_up_{loops_[0], [this] { waiter_.cancel(); }};
  bool stopping_ = false;
  bool is_failing_ = false;
  std::function<void()> wake_ = waiter_.remote_signal();
  std::function<void()> stop_ = loops_[0].remote([this] {
    stopping_ = true;
    give_up_.set(Clock::now() + last_chance);
    waiter_.signal();
  });
  std::jthread thread_{[this] { run(); }};
};

Courier::Courier() = default;

Courier::~Courier() = default;

void Courier::send(const MailboxPtr& to, std::string item) {
  const std::scoped_lock lock(mutex_);
  try {
    if (!round_) round_ = std::make_unique<Round>(*this);
  } catch (const std::exception& error) {
    telemetry::Line(telemetry::Level::warn, "cannot start a thread for " + to->setting)
        .add("cause", error.what());
  }
  if (!round_ || waiting_bytes_ + item.size() > most_waiting_bytes) {
    ++dropped_;
    return;
  }
  if (waiting_.empty()) round_->wake();
  waiting_bytes_ += item.size();
  waiting_.push_back({to, std::move(item)});
}

std::optional<Courier::Parcel> Courier::take() {
  std::vector<Parcel> taken;
  {
    const std::scoped_lock lock(mutex_);
    std::size_t bytes = 0;
    const auto joins = [&](const Parcel& next) {
      return taken.empty() || (next.to == taken[0].to && !next.to->batch_start.empty() && bytes < full_batch);
    };
    for (; !waiting_.empty() && joins(waiting_.front()); waiting_.pop_front()) {
      bytes += waiting_.front().body.size();
      taken.push_back(std::move(waiting_.front()));
    }
    waiting_bytes_ -= bytes;
  }
  if (taken.empty()) return std::nullopt;
  Parcel batch{taken[0].to, taken[0].to->batch_start, 0};
  for (const Parcel& parcel : taken) batch.body.append(batch.items++ == 0 ? "" : ",").append(parcel.body);
  batch.body += batch.to->batch_end;
  return batch;
}

}  // namespace sluice::gateway
