// Bills recorded conversations under fixed ways of keeping a cache warm, and under keep_warm: auto, on
// simulated time. docs/performance.md has the method and the file's columns.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>

#include "sluice/core/text.hpp"
#include "sluice/savings/warming_policy.hpp"

namespace {

using namespace sluice;

constexpr Duration lifetime = 5min;
// The file times each conversation from its own start.
constexpr Duration between_conversations = 10min;

struct Turn {
  TimePoint sent;
  std::uint64_t thread = 0;
  Tokens input = 0;
  Tokens shared = 0;
  Tokens output = 0;
  bool awaits_tool = false;
};

std::vector<std::string_view> cells_of(std::string_view line) {
  std::vector<std::string_view> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(line.find(',', start), line.size());
    cells.push_back(trim(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

// In the order of time.
std::vector<Turn> read_turns(const std::string& path) {
  std::ifstream file(path);
  std::string heading;
  if (!std::getline(file, heading)) throw std::runtime_error(path + " cannot be read.");
  replace_all(heading, "\xEF\xBB\xBF", "");
  const auto names = cells_of(heading);

  std::vector<Turn> turns;
  std::map<std::string, TimePoint> starts;
  std::int64_t number = 1;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (trim(line).empty()) continue;
    const auto cells = cells_of(line);
    const auto cell = [&](std::string_view name) {
      const auto column = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
      if (column >= std::min(names.size(), cells.size()))
        throw std::runtime_error(fmt::format("{}:{}: there is no column {}.", path, number, name));
      return cells[column];
    };
    const auto count = [&](std::string_view name) {
      const double value = parse_number(cell(name)).value_or(-1);
      if (value < 0 || value > most_tokens)
        throw std::runtime_error(
            fmt::format("{}:{}: {} must be a number from 0 to a billion.", path, number, name));
      return value;
    };
    const std::string conversation(cell("conversation"));
    const TimePoint start =
        starts.try_emplace(conversation, between_conversations * starts.size()).first->second;
    turns.push_back({start + from_seconds(count("seconds")).value_or(longest_duration) + Duration(number),
                     stable_hash(cell("thread"), stable_hash(conversation)),
                     static_cast<Tokens>(count("input")), static_cast<Tokens>(count("shared")),
                     static_cast<Tokens>(count("output")), cell("stop") != "end_turn"});
  }
  if (turns.empty()) throw std::runtime_error(path + " has no requests.");
  std::ranges::sort(turns, {}, &Turn::sent);
  return turns;
}

// A fresh input token costs $4 a million.
Rates rates_with(double read) {
  const auto times = [](double factor) { return Money::from_nanos(std::llround(factor * 4e9)); };
  return {times(1), times(read), times(1.25), times(2), times(5)};
}

// How one of the policies answers the two questions of keep_warm.
struct Policy {
  std::function<bool(TimePoint now)> buys_long = [](TimePoint) { return false; };
  std::function<bool(const savings::IdlePrompt&, TimePoint now)> refreshes = [](const auto&, TimePoint) {
    return false;
  };
  std::function<void(const savings::SeenTurn&)> learn = [](const auto&) {};
  bool never_expires = false;
};

// An ideal cache, but for one rule: a prompt whose lifetime changes is written again whole.
class Bill {
 public:
  Bill(const Rates& rates, Policy policy) : rates_(rates), policy_(std::move(policy)) {}

  Money of(const std::vector<Turn>& turns) && {
    for (const Turn& turn : turns) {
      refresh_until(turn.sent);
      send(turn);
    }
    refresh_until(never);
    return cost_;
  }

 private:
  void refresh_until(TimePoint end) {
    while (!due_.empty() && due_.begin()->first <= end) {
      const auto [now, thread] = due_.extract(due_.begin()).value();
      savings::IdlePrompt& prompt = prompts_.at(thread);
      if (!policy_.refreshes(prompt, now)) continue;
      cost_ += cost_of({.input = prompt.cached, .cached = prompt.cached}, rates_);
      prompt.entry.last_used = now;
      due_.emplace(prompt.refresh_due(), thread);
    }
  }

  void send(const Turn& turn) {
    savings::IdlePrompt& last = prompts_[turn.thread];
    due_.erase({last.refresh_due(), turn.thread});
    // The file's times are whole seconds, so a turn in the cache's last second is in time.
    const bool is_alive =
        last.cached > 0 && (policy_.never_expires || turn.sent < last.entry.expires() + 500ms);
    // The daemon sees only whether the history was kept.
    const bool continues = last.cached > 0 && turn.shared >= last.cached - last.cached / 10;
    const bool is_long = is_alive && continues ? last.entry.is_long : policy_.buys_long(turn.sent);

    const Tokens read = is_alive && is_long == last.entry.is_long ? std::min(turn.shared, turn.input) : 0;
    const Tokens written = turn.input - read;
    cost_ += cost_of({turn.input, read, written, is_long ? written : 0, turn.output}, rates_);
    policy_.learn({turn.thread, turn.sent, turn.input, continues ? last.cached : 0, turn.awaits_tool, true});
    last = {{turn.sent, turn.sent, lifetime, is_long}, turn.input, 0, turn.awaits_tool};
    due_.emplace(last.refresh_due(), turn.thread);
  }

  Rates rates_;
  Policy policy_;
  std::map<std::uint64_t, savings::IdlePrompt> prompts_;
  std::set<std::pair<TimePoint, std::uint64_t>> due_;
  Money cost_;
};

class Comparison {
 public:
  Comparison(const std::vector<Turn>& turns, double read)
      : turns_(turns), rates_(rates_with(read)), plain_(Bill(rates_, {}).of(turns)) {}

  double saving_of(Policy policy) const {
    const Money cost = Bill(rates_, std::move(policy)).of(turns_);
    return 100 * (1 - static_cast<double>(cost.nanos()) / static_cast<double>(plain_.nanos()));
  }

  // The saving, and the number.
  std::pair<double, int> best_fixed_refreshes() const {
    constexpr int most = 30;
    std::pair<double, int> best{0, 0};
    for (int count = 1; count <= most; ++count) {
      const auto refreshes = [count](const savings::IdlePrompt& prompt, TimePoint now) {
        return now - prompt.entry.sent <= count * 4min;
      };
      best = std::max(best, {saving_of({.refreshes = refreshes}), count});
    }
    return best;
  }

  double saving_of_auto() const {
    savings::WarmingPolicy daemon;
    const savings::WarmingTerms terms{{config::KeepWarm::Mode::automatic}, lifetime, rates_, true, true};
    return saving_of(
        {.buys_long = [&](TimePoint now) { return daemon.buys_long(terms, now); },
         .refreshes = [&](const auto& prompt,
                          TimePoint now) { return daemon.is_worth_refreshing(terms, prompt, now); },
         .learn = [&](const savings::SeenTurn& turn) { daemon.note(lifetime, turn, turn.sent); }});
  }

 private:
  const std::vector<Turn>& turns_;
  Rates rates_;
  Money plain_;
};

void print_savings(const std::vector<Turn>& turns) {
  fmt::print("Simulated: the saving on the whole bill of {} requests, against 5-minute marks.\n",
             turns.size());
  std::string of_auto;
  for (const double read : {0.05, 0.1}) {
    const Comparison comparison(turns, read);
    const auto [saving, count] = comparison.best_fixed_refreshes();
    fmt::print("Where a cache read costs {}:\n", read);
    fmt::print("  1-hour marks: {:.1f}%\n",
               comparison.saving_of({.buys_long = [](TimePoint) { return true; }}));
    fmt::print("  the best fixed number of refreshes: {:.1f}% ({})\n", saving, count);
    fmt::print("  a cache that never expires: {:.1f}%\n", comparison.saving_of({.never_expires = true}));
    of_auto += fmt::format("read {}: {:.1f}%\n", read, comparison.saving_of_auto());
  }
  fmt::print("keep_warm: auto, which learns as it goes:\n{}", of_auto);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: traffic FILE.csv");
    print_savings(read_turns(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
