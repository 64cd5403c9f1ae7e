#include "script.hpp"

#include <algorithm>

#include "recorded.hpp"

namespace sluice::replay {
namespace {

auto at_model(const std::string& model) {
  return [&model](const AttemptRecord* attempt) { return attempt->model == model; };
}

}  // namespace

Script::Script(const RequestRecord& request) : request_(request) {
  if (request.attempts.empty()) return;
  ending_ = &request.attempts.back();
  for (const AttemptRecord& attempt : request.attempts) {
    if (&attempt != ending_ && !attempt.hedge) failures_.push_back(&attempt);
  }
}

bool Script::names(const std::string& model) const {
  return std::ranges::count(request_.attempts, model, &AttemptRecord::model) > 0;
}

const AttemptRecord& Script::play(const std::string& model) {
  const auto failure = std::ranges::find_if(failures_, at_model(model));
  if (failure == failures_.end()) return *ending_;
  played_.push_back(*failure);
  failures_.erase(failure);
  return *played_.back();
}

const AttemptRecord* Script::hedge_beside(const AttemptRecord& attempt) const {
  if (attempt.hedge) return nullptr;
  // An attempt that a crash cut off has no length, so its hedge is known by the attempt that comes next.
  Duration next_start = Duration::max();
  for (const AttemptRecord& other : request_.attempts) {
    if (!other.hedge && other.started > attempt.started) next_start = std::min(next_start, other.started);
  }
  const auto hedge = std::ranges::find_if(request_.attempts, [&](const AttemptRecord& other) {
    return other.hedge && other.started >= attempt.started && other.started < next_start;
  });
  return hedge == request_.attempts.end() ? nullptr : &*hedge;
}

bool Script::has_played(const std::string& model) const {
  return std::ranges::any_of(played_, at_model(model));
}

std::int64_t Script::retries_used(const std::string& model) const {
  return std::ranges::count_if(played_, [&](const AttemptRecord* attempt) {
    return attempt->model == model && uses_a_retry(*attempt);
  });
}

bool Script::is_exhausted(const std::string& model, std::int64_t retries) const {
  if (!has_played(model)) return false;
  return retries_used(model) > retries ||
         (ending_->model != model && std::ranges::none_of(failures_, at_model(model)));
}

}  // namespace sluice::replay
