#include "support/basics.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "sluice/wire/json_document.hpp"

namespace sluice::test {

testing::AssertionResult has(std::string_view text, std::string_view part) {
  constexpr std::size_t most_shown = 4000;
  auto result = contains(text, part) ? testing::AssertionSuccess() : testing::AssertionFailure();
  return result << "looking for \"" << part.substr(0, most_shown) << "\" in:\n" << text.substr(0, most_shown);
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size()))
    ++count;
  return count;
}

std::string read_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + file.string());
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

std::filesystem::path fixtures() {
  const char* folder =
      std::getenv("SLUICE_FIXTURES");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  return folder == nullptr ? "" : folder;
}

Parsed::Parsed(std::string_view text) : text_(text) {
  if (auto document = wire::JsonDocument::scan(text_)) document_ = std::move(*document);
}

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "sluice-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

void Turnstile::admit(std::size_t count) const {
  const std::scoped_lock lock(state_->mutex);
  state_->admitted += count;
  state_->changed.notify_all();
}

bool Turnstile::wait() const {
  std::unique_lock lock(state_->mutex);
  if (!state_->changed.wait_for(lock, patience, [&] { return state_->admitted > 0; })) return false;
  --state_->admitted;
  return true;
}

}  // namespace sluice::test
