#pragma once

#include <string_view>

namespace sluice::net {

// Logs the exception that is being handled, as "ACTIVITY failed inside Sluice". Call it only from a catch
// block.
void log_exception(std::string_view activity) noexcept;

// Runs `work` where an exception has no caller to go to. Logs one, and returns false if there was one.
template <class Work>
bool contain(std::string_view activity, const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    log_exception(activity);
    return false;
  }
}

}  // namespace sluice::net
