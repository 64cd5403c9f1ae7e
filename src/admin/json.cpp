#include "json.hpp"

#include <fmt/format.h>

namespace sluice::admin {

Json::Json(Duration duration) : text_(fmt::format("{:.1f}", to_seconds(duration) * 1000)) {}

Json::Json(WallTime time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::hh_mm_ss clock(std::chrono::floor<std::chrono::milliseconds>(time - midnight));
  text_ = fmt::format(R"("{}T{:02}:{:02}:{:02}.{:03}Z")", format_day(Day(midnight.time_since_epoch())),
                      clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                      clock.subseconds().count());
}

Json Json::object(std::initializer_list<Member> members) {
  Json empty;
  empty.text_ = "{}";
  return std::move(empty).with(members);
}

Json Json::with(std::initializer_list<Member> members) && {
  text_.pop_back();
  for (const Member& member : members)
    text_.append(text_.size() > 1 ? ",\"" : "\"")
        .append(member.name)
        .append("\":")
        .append(member.value.text_);
  text_ += '}';
  return std::move(*this);
}

Json json_of(const store::Figures& figures) {
  return Json::object({{"requests", figures.requests},
                       {"failed", figures.failed},
                       {"estimated_requests", figures.estimated_requests},
                       {"unpriced_requests", figures.unpriced_requests},
                       {"input_tokens", figures.input},
                       {"cached_tokens", figures.cached},
                       {"output_tokens", figures.output},
                       {"cost_usd", figures.cost()}});
}

Json json_of(const Caller& caller) {
  return Json::object({{"key", caller.key},
                       {"user", caller.user},
                       {"workspace", caller.workspace},
                       {"persona", caller.persona},
                       {"task", caller.task},
                       {"agent", caller.agent}});
}

}  // namespace sluice::admin
