#include "redis_subscriber.hpp"

#include "codec.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/contain.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::cluster {
namespace {

constexpr Duration longest_block = 5s;
constexpr Duration resubscribe_interval = 250ms;
constexpr const char* most_entries_at_once = "256";

// An entry's id begins with Redis's time in milliseconds.
Duration time_of(std::string_view id) {
  return std::chrono::milliseconds(parse_integer(id.substr(0, id.find('-'))).value_or(0));
}

}  // namespace

RedisSubscriber::RedisSubscriber(const config::RedisSettings& settings, limits::NodeId node,
                                 std::string own_signature, const MemberCallbacks& callbacks, net::Loop& loop)
    : callbacks_(callbacks),
      notes_key_(key_prefix(settings) + "notes"),
      inbox_key_(key_prefix(settings) + "inbox:" + std::to_string(node)),
      own_signature_(std::move(own_signature)),
      waiter_(loop),
      redis_(settings, waiter_) {}

net::Task<> RedisSubscriber::run() {
  std::string logged_trouble;
  while (!waiter_.cancelled()) {
    try {
      co_await listen();
    } catch (...) {
      net::log_exception("the subscription to Redis");
      redis_.close("internal error");
    }
    // Any other trouble is the speaker's too, and is logged there.
    if (contains(redis_.error(), "NOPERM") && logged_trouble != redis_.error()) {
      logged_trouble = redis_.error();
      telemetry::Line(telemetry::Level::warn, "this node cannot hear the others")
          .add("cause", logged_trouble);
    }
    co_await waiter_.sleep_until(Clock::now() + resubscribe_interval);
  }
}

net::Task<> RedisSubscriber::listen() {
  const bool is_open = co_await redis_.open();
  if (!is_open) co_return;
  last_nudge_ = "0";
  redis_.send({"TIME"}, [this](const Reply& time) { set_clock(time); });
  while (true) {
    const bool is_answered = co_await redis_.finish();
    if (!is_answered) co_return;
    redis_.send(
        {"XREAD", "COUNT", most_entries_at_once, "BLOCK", std::to_string(to_milliseconds(longest_block)),
         "STREAMS", inbox_key_, notes_key_, last_nudge_, last_note_},
        // Redis checks for the end of a block only so often.
        [this](const Reply& streams) { take_in(streams); }, longest_block + 1s);
  }
}

void RedisSubscriber::set_clock(const Reply& time) {
  if (time.items.size() != 2) return;
  const Duration now = std::chrono::seconds(parse_integer(time.items[0].text).value_or(0)) +
                       std::chrono::microseconds(parse_integer(time.items[1].text).value_or(0));
  clock_offset_ = now - Clock::now().time_since_epoch();
  // This Redis is another one, whose clock is behind.
  if (time_of(last_note_) > now) last_note_ = "0";
}

// [[key, [[id, [field, value]], ...]], ...]
void RedisSubscriber::take_in(const Reply& streams) {
  std::vector<std::string> scopes;
  for (const Reply& stream : streams.items) {
    if (stream.items.size() != 2) continue;
    const bool is_inbox = stream.items[0].text == inbox_key_;
    for (const Reply& entry : stream.items[1].items) {
      if (entry.items.size() != 2) continue;
      const std::string& id = (is_inbox ? last_nudge_ : last_note_) = entry.items[0].text;
      const std::vector<Reply>& fields = entry.items[1].items;
      if (fields.size() != 2) continue;
      if (is_inbox) {
        scopes.push_back(fields[1].text);
      } else {
        on_message(id, fields[0].text, fields[1].text);
      }
    }
  }
  if (scopes.empty()) return;
  callbacks_.with_admission([&](limits::ClusterAdmission& cluster_admission, limits::Moment /*now*/) {
    for (const std::string& scope : scopes) cluster_admission.reread(scope);
  });
}

void RedisSubscriber::on_message(const std::string& id, const std::string& signature,
                                 const std::string& bytes) const {
  if (signature == own_signature_) return;
  if (const auto note = unpack_note(bytes))
    callbacks_.on_message(*note, std::min(Clock::now(), TimePoint(time_of(id) - clock_offset_)));
}

}  // namespace sluice::cluster
