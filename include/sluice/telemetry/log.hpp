#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice::telemetry {

enum class Level : std::uint8_t { debug, info, warn, error, off };
enum class LogFormat : std::uint8_t { text, json };

// While one of these lives, lines go to standard error from a thread of their own. At most 4 MiB wait
// for it; past that, lines are dropped and counted, so a blocked pipe never stalls a request.
class Logging {
 public:
  Logging(Level level, LogFormat format);
  Logging(const Logging&) = delete;
  Logging& operator=(const Logging&) = delete;
  ~Logging();
};

void set_log_level(Level level);

// One line, written when it goes out of scope: `Line(Level::info, "started").add("port", 8787);`
class Line {
 public:
  Line(Level level, std::string_view message);
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line();

  // An empty value is left out.
  Line& add(std::string_view key, std::string_view value);
  Line& add(std::string_view key, std::int64_t value);
  // `json` is a number, true or false.
  Line& add_literal(std::string_view key, std::string_view json);

 private:
  Level level_;
  bool enabled_;
  std::string text_;
};

}  // namespace sluice::telemetry
