#include "sluice/telemetry/log.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>

#include <algorithm>
#include <array>
#include <memory>

#include "sluice/core/escape.hpp"
#include "stderr_sink.hpp"

namespace sluice::telemetry {
namespace {

// Set before the first thread that logs starts, and cleared after the last has ended.
struct ActiveLog {
  std::shared_ptr<StderrSink> sink;
  std::unique_ptr<spdlog::logger> logger;
  bool json = false;
};
ActiveLog active;

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err, spdlog::level::off};
  return levels.at(static_cast<std::size_t>(level));
}

bool needs_quotes(std::string_view value) {
  return std::ranges::any_of(
      value, [](char c) { return static_cast<unsigned char>(c) <= ' ' || c == '"' || c == '='; });
}

}  // namespace

Logging::Logging(Level level, LogFormat format) {
  active.json = format == LogFormat::json;
  const auto report_dropped = [](std::size_t count) {
    Line(Level::warn, "log lines were dropped: standard error is not being read fast enough")
        .add("lines", static_cast<std::int64_t>(count));
  };
  active.sink = std::make_shared<StderrSink>(report_dropped);
  active.logger = std::make_unique<spdlog::logger>("sluice", active.sink);
  active.logger->set_level(to_spdlog(level));
  if (active.json) {
    active.logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                               spdlog::pattern_time_type::utc);
  } else {
    active.logger->set_pattern("%H:%M:%S.%e %-7l %v");
  }
}

Logging::~Logging() {
  active.sink->stop_reporting();
  active = {};
}

void set_log_level(Level level) {
  if (active.logger) active.logger->set_level(to_spdlog(level));
}

Line::Line(Level level, std::string_view message)
    : level_(level), enabled_(active.logger && active.logger->should_log(to_spdlog(level))) {
  if (!enabled_) return;
  text_.reserve(512);
  if (active.json) {
    text_ = R"("message":")";
    append_escaped(text_, message);
    text_ += '"';
  } else {
    text_ = message;
  }
}

Line::~Line() {
  if (enabled_) active.logger->log(to_spdlog(level_), spdlog::string_view_t(text_));
}

Line& Line::add(std::string_view key, std::string_view value) {
  if (!enabled_ || value.empty()) return *this;
  if (!active.json && !needs_quotes(value)) return add_literal(key, value);
  add_literal(key, "\"");
  append_escaped(text_, value);
  text_ += '"';
  return *this;
}

Line& Line::add(std::string_view key, std::int64_t value) {
  const fmt::format_int digits(value);
  return add_literal(key, {digits.data(), digits.size()});
}

Line& Line::add_literal(std::string_view key, std::string_view json) {
  using namespace std::string_view_literals;
  if (enabled_) {
    text_.append(active.json ? ",\""sv : " "sv)
        .append(key)
        .append(active.json ? "\":"sv : "="sv)
        .append(json);
  }
  return *this;
}

}  // namespace sluice::telemetry
