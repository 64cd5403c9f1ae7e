#pragma once

#include <algorithm>
#include <deque>

#include "sluice/wire/json.hpp"

namespace sluice::dialect::gemini {

// What stands for a functionCall's id, which is optional.
inline wire::Json id_of_call(wire::Json call) {
  return call["id"].escaped().empty() ? call["name"] : call["id"];
}

inline bool is_thought(wire::Json part) {
  return part["thought"].is_true() && part["text"].is_string();
}

// The one string of a response such as {"output": TEXT}, or else the whole response.
inline wire::Json content_of_result(wire::Json result) {
  const wire::Json response = result["response"];
  const wire::Json text = response["output"].or_else(response["error"]).or_else(response["result"]);
  const bool is_alone = response.first().same_as(response.last());
  return text.is_string() && is_alone ? text : response;
}

// Pairs each functionResponse with its functionCall: by id where both have one, and else by name, in order.
class OpenCalls {
 public:
  void add(wire::Json call) {
    if (std::exchange(has_results_, false)) calls_.clear();
    calls_.push_back({id_of_call(call), call["name"]});
  }

  // Returns id_of_call() of the call that this result answers, or of the result itself if there is none.
  wire::Json answer(wire::Json result) {
    // Results nearly always come in the order of their calls, so the search is short.
    constexpr std::ptrdiff_t most_searched = 256;
    has_results_ = true;
    const auto end = calls_.begin() + std::min(std::ssize(calls_), most_searched);
    const auto find_by = [&](wire::Json Call::* field, wire::Json wanted) {
      if (wanted.escaped().empty()) return end;
      return std::find_if(calls_.begin(), end,
                          [&](const Call& call) { return (call.*field).raw() == wanted.raw(); });
    };
    auto found = find_by(&Call::id, result["id"]);
    if (found == end) found = find_by(&Call::name, result["name"]);
    if (found == end) return id_of_call(result);
    const wire::Json id = found->id;
    calls_.erase(found);
    return id;
  }

 private:
  struct Call {
    wire::Json id;
    wire::Json name;
  };

  std::deque<Call> calls_;  // of the latest answer; bounded by the values of a request
  bool has_results_ = false;
};

}  // namespace sluice::dialect::gemini
