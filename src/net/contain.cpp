#include "sluice/net/contain.hpp"

#include <exception>
#include <string>

#include "sluice/telemetry/log.hpp"

namespace sluice::net {
namespace {

// Valid until the caller's catch block ends.
const char* current_cause() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "unknown exception";
  }
}

}  // namespace

void log_exception(std::string_view activity) noexcept {
  const char* const cause = current_cause();
  try {
    telemetry::Line(telemetry::Level::error, std::string(activity) + " failed inside Sluice")
        .add("error", cause);
  } catch (...) {  // NOLINT(bugprone-empty-catch): without memory for the line, it cannot be reported
  }
}

}  // namespace sluice::net
