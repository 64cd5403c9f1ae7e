#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "sluice/core/text.hpp"
#include "sluice/core/time.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::test {

// How long a test waits for something that should happen. It is reached only when the test fails.
inline constexpr Duration patience = 30s;

testing::AssertionResult has(std::string_view text, std::string_view part);
std::size_t occurrences(std::string_view text, std::string_view part);

std::string read_file(const std::filesystem::path& file);
// The folder that SLUICE_FIXTURES names; empty if it is unset.
std::filesystem::path fixtures();

// A JSON text with its index. Text that is not JSON gives absent values.
class Parsed {
 public:
  explicit Parsed(std::string_view text);

  wire::Json root() const { return document_.root(); }
  wire::Json operator[](std::string_view key) const { return root()[key]; }

 private:
  Buffer text_;
  wire::JsonDocument document_;
};

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

// Lets so many waiters through. Copies share their state, so a provider's script can keep one.
class Turnstile {
 public:
  void admit(std::size_t count = 1'000'000) const;
  bool wait() const;

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    std::size_t admitted = 0;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace sluice::test
