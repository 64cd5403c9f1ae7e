// What scripts/bench needs beyond wrk:
//   load body BYTES MODEL                  prints an agent's request
//   load task PORT MODEL                   sends the turns of a Roo task in order; prints how many were lost
//   load provider PORT                     reads each request whole, and answers at once
//   load latency PORT FILE RATE SECONDS    prints the median and the 99th percentile, in microseconds
//   load streams PORT FILE COUNT PID       holds streams open through the process PID; prints its
//                                          nanoseconds of CPU per event, its KiB per stream, the streams
//                                          lost, and those that finished before the measurement did
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "agent_body.hpp"
#include "sluice/core/text.hpp"
#include "sluice/dialect/writer.hpp"
#include "sluice/net/call.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/server.hpp"

namespace sluice::bench {
namespace {

std::string read_file(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

double cpu_nanoseconds(const std::string& process) {
  double total = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + process + "/task")) {
    total += std::stod(read_file(task.path() / "schedstat"));
  }
  return total;
}

double resident_kib(const std::string& process) {
  const std::string status = read_file("/proc/" + process + "/status");
  return std::stod(status.substr(status.find("VmRSS:") + 6));
}

std::string short_answer(Dialect dialect) {
  const auto writer = dialect::make_writer(dialect, {.model = "instant", .stream = true});
  writer->text({"Done."});
  writer->finish(dialect::Finish::stop, {.input = 1000, .output = 2});
  std::string events;
  writer->drain_into(events);
  return events;
}

net::Task<> answer_at_once(net::Exchange& exchange) {
  static const std::string chat = short_answer(Dialect::openai);
  static const std::string messages = short_answer(Dialect::anthropic);
  const auto body = co_await exchange.read_body();
  Headers headers;
  headers.add("Content-Type", "text/event-stream");
  exchange.begin_stream(body ? 200 : 400, headers);
  exchange.end_stream(exchange.request().path().ends_with("/messages") ? messages : chat);
}

class Load {
 public:
  Load(const std::string& port, std::string body)
      : origin_{{"127.0.0.1", static_cast<std::uint16_t>(std::stoi(port))}}, body_(std::move(body)) {
    headers_.add("Content-Type", "application/json");
    headers_.add("Authorization", "Bearer bench-key");
  }

  void run(net::Task<> task) {
    net::spawn(std::move(task));
    loops_.run();
  }

  net::Task<> task(std::string model) {
    for (int turn = 1; turn <= roo_turns; ++turn) {
      body_ = roo_turn(turn, model);
      co_await request();
    }
    std::cout << started_ - took_.size() << '\n';
    loops_.stop();
  }

  // Each request leaves on time, whether or not those before it have been answered.
  net::Task<> latency(int rate, int seconds) {
    const TimePoint start = Clock::now();
    for (int sent = 0; sent < rate * seconds; ++sent) {
      co_await director_.sleep_until(start + Duration(1s) * sent / rate);
      net::spawn(request());
    }
    co_await until_all_ended();
    std::ranges::sort(took_);
    const auto percentile = [&](std::size_t p) { return to_seconds(took_.at(took_.size() * p / 100)) * 1e6; };
    std::cout << fmt::format("{:.0f} {:.0f} {}\n", percentile(50), percentile(99), started_ - took_.size());
    loops_.stop();
  }

  net::Task<> streams(std::size_t count, std::string process) {
    constexpr std::size_t opening_at_once = 64;
    const double idle_kib = resident_kib(process);
    while (answering_ < count) {
      while (started_ < count && started_ < answering_ + opening_at_once) net::spawn(request());
      if (answering_ < count) co_await director_.wait(never);
    }
    const double cpu_before = cpu_nanoseconds(process);
    const std::size_t events_before = events_;
    co_await director_.sleep_until(Clock::now() + 3s);
    const double cpu = cpu_nanoseconds(process) - cpu_before;
    const double events = std::max(1.0, static_cast<double>(events_ - events_before));
    const double kib = (resident_kib(process) - idle_kib) / static_cast<double>(count);
    const std::size_t finished_early = took_.size();
    co_await until_all_ended();
    std::cout << fmt::format("{:.0f} {:.1f} {} {}\n", cpu / events, kib, count - took_.size(),
                             finished_early);
    loops_.stop();
  }

 private:
  net::Task<> until_all_ended() {
    while (ended_ < started_) co_await director_.wait(never);
  }

  net::Task<> request() {
    ++started_;
    const TimePoint start = Clock::now();
    net::Waiter waiter(loops_[0]);
    net::Call call(client_, waiter);
    net::CallRequest request{.origin = origin_,
                             .target = "/v1/chat/completions",
                             .host = "127.0.0.1",
                             .headers = headers_,
                             .body = {body_},
                             .connect_timeout = 1min,
                             .deadline = start + 3min};
    const auto error = co_await call.send(request);
    ++answering_;
    loops_[0].post([this] { director_.signal(); });
    bool whole = false;
    while (!error && !call.is_done()) {
      const auto piece = co_await call.read(request.deadline);
      if (!piece) break;
      for (auto at = piece->find("data:"); at != std::string_view::npos; at = piece->find("data:", at + 1))
        ++events_;
      whole = whole || contains(*piece, "[DONE]");
    }
    if (whole) {
      took_.push_back(Clock::now() - start);
      call.recycle();
    }
    ++ended_;
    loops_[0].post([this] { director_.signal(); });
  }

  net::LoopGroup loops_{1};
  net::Client client_{loops_};
  net::Waiter director_{loops_[0]};
  net::Origin origin_;
  std::string body_;
  Headers headers_;
  std::size_t started_ = 0;
  std::size_t answering_ = 0;
  std::size_t ended_ = 0;
  std::size_t events_ = 0;
  std::vector<Duration> took_;  // of the whole answers
};

void run(const std::vector<std::string>& arguments) {
  const std::string& command = arguments.at(1);
  if (command == "body") {
    std::cout << agent_body(std::stoul(arguments.at(2)), arguments.at(3));
  } else if (command == "provider") {
    net::LoopGroup loops(1);
    net::Server server(loops, {}, answer_at_once);
    server.listen({"127.0.0.1", static_cast<std::uint16_t>(std::stoi(arguments.at(2)))});
    loops.run();
  } else if (command == "task") {
    Load load(arguments.at(2), "");
    load.run(load.task(arguments.at(3)));
  } else {
    Load load(arguments.at(2), read_file(arguments.at(3)));
    load.run(command == "latency" ? load.latency(std::stoi(arguments.at(4)), std::stoi(arguments.at(5)))
                                  : load.streams(std::stoul(arguments.at(4)), arguments.at(5)));
  }
}

}  // namespace
}  // namespace sluice::bench

int main(int argc, char** argv) {
  try {
    sluice::bench::run({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "load: " << error.what() << '\n';
    return 1;
  }
}
