#include "sluice/store/reasoning_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "file.hpp"
#include "sluice/core/text.hpp"
#include "sluice/store/error.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::store {
namespace {

// Neither can occur in JSON or in a user's name. Each record starts with its mark, so a partly written record
// damages no other.
constexpr char record_mark = '\x1e';
constexpr char field_mark = '\x1f';

std::string encode(const ReasoningRecord& record) {
  const ReasoningState& state = record.state;
  const std::string fields =
      fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}{0}{8}", field_mark, record.handle, record.issuer,
                  WallClock::to_time_t(record.expires), record.user, state.text_field, state.text,
                  state.blocks, state.signature);
  return fmt::format("{}{}{}{}", record_mark, stable_hash(fields), field_mark, fields);
}

std::string_view take_until(char mark, std::string_view& rest) {
  const std::string_view taken = rest.substr(0, rest.find(mark));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

std::optional<ReasoningRecord> decode(std::string_view rest) {
  const auto number = [&] {
    const std::string_view digits = take_until(field_mark, rest);
    std::uint64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  };
  if (const std::uint64_t checksum = number(); rest.empty() || checksum != stable_hash(rest))
    return std::nullopt;
  ReasoningRecord record{.handle = number(),
                         .issuer = number(),
                         .expires = WallClock::from_time_t(static_cast<std::time_t>(number()))};
  ReasoningState& state = record.state;
  for (std::string* text : {&record.user, &state.text_field, &state.text, &state.blocks, &state.signature}) {
    *text = take_until(field_mark, rest);
  }
  return record;
}

}  // namespace

ReasoningLog::ReasoningLog(const std::filesystem::path& data_dir, std::size_t file_size)
    : newer_(data_dir / "reasoning.log"), older_(data_dir / "reasoning.old.log"), file_size_(file_size) {}

ReasoningLog::~ReasoningLog() = default;

void ReasoningLog::replay(WallTime now, const std::function<void(ReasoningRecord)>& visit) {
  for (const auto& path : {older_, newer_}) {
    try {
      if (!std::filesystem::exists(path)) continue;
      const File file(path, O_RDONLY);
      const std::string bytes = file.read(0, std::min<std::uint64_t>(file.size(), file_size_));
      bool is_needed = false;
      for (std::string_view rest = bytes; !rest.empty();) {
        auto record = decode(take_until(record_mark, rest));
        if (record && path == newer_) first_expiry_ = std::min(first_expiry_, record->expires);
        if (!record || record->expires <= now) continue;
        is_needed = true;
        visit(std::move(*record));
      }
      if (!is_needed) std::filesystem::remove(path);
    } catch (const std::runtime_error& error) {
      report(error.what());
    }
  }
}

void ReasoningLog::append(const ReasoningRecord& record, WallTime now) {
  const std::string bytes = encode(record);
  if (bytes.size() > file_size_) return;
  const std::scoped_lock lock(mutex_);
  try {
    const auto open = [this] { file_ = std::make_unique<File>(newer_, O_WRONLY | O_APPEND | O_CREAT); };
    if (!file_ || file_->is_deleted()) open();
    if (file_->size() + bytes.size() > file_size_ || first_expiry_ <= now) {
      file_.reset();
      std::filesystem::rename(newer_, older_);
      first_expiry_ = WallTime::max();
      open();
    }
    first_expiry_ = std::min(first_expiry_, record.expires);
    std::string_view rest = bytes;
    if (const int error = file_->write(rest); error != 0)
      throw StoreError(describe_failure("write", newer_, error));
    has_logged_error_ = false;
  } catch (const std::runtime_error& error) {
    report(error.what());
  }
}

void ReasoningLog::report(std::string_view error) {
  if (std::exchange(has_logged_error_, true)) return;
  telemetry::Line(telemetry::Level::warn, "reasoning state will not survive a restart").add("cause", error);
}

}  // namespace sluice::store
