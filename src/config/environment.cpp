#include "sluice/config/environment.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

std::string_view dotenv_value(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    if (const auto close = text.find(text[0], 1); close != std::string_view::npos)
      return text.substr(1, close - 1);
  }
  return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

std::filesystem::path home_folder(const Environment& environment) {
  if (const auto home = variable(environment, "HOME"); !home.empty()) return home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  getpwuid_r(getuid(), &entry, storage.data(), storage.size(), &found);
  return found == nullptr ? "." : entry.pw_dir;
}

}  // namespace

Result<std::string, ExpansionError> expand_variables(std::string_view text, const Environment& environment) {
  std::string result;
  for (auto open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    result += text.substr(0, open);
    if (open > 0 && text[open - 1] == '$') {
      result += '{';
      text.remove_prefix(open + 2);
      continue;
    }
    const auto close = text.find('}', open);
    std::string_view inside = text.substr(open + 2, close - open - 2);
    if (inside.starts_with("env:") && !inside.starts_with("env:-")) inside.remove_prefix(4);
    const auto dash = inside.find(":-");
    const std::string_view name = inside.substr(0, dash);
    const bool is_name = std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '_'; });
    if (close == std::string_view::npos || name.empty() || !is_name || contains(inside, "${")) {
      return ExpansionError{
          "write a variable as ${NAME}, ${NAME:-default} or ${env:NAME}, with none inside another"};
    }
    const auto found = environment.find(name);
    if (dash != std::string_view::npos && (found == environment.end() || found->second.empty())) {
      result += inside.substr(dash + 2);
    } else if (found != environment.end()) {
      result += found->second;
    } else {
      return ExpansionError{fmt::format(
          "the variable {} is not set; export it, or put it in a .env file beside the config", name)};
    }
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

void add_dotenv(std::string_view text, Environment& environment) {
  Environment from_file;
  for (std::string_view line : split_list(text, '\n')) {
    if (line.starts_with("export ") || line.starts_with("export\t")) line.remove_prefix(7);
    const auto equals = line.find('=');
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    from_file[std::string(trim(line.substr(0, equals)))] = dotenv_value(trim(line.substr(equals + 1)));
  }
  environment.merge(from_file);
}

std::string_view variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view{} : trim(found->second);
}

std::filesystem::path xdg_folder(const Environment& environment, std::string_view name,
                                 std::string_view fallback) {
  const auto folder = variable(environment, name);
  return folder.empty() ? home_folder(environment) / fallback : std::filesystem::path(folder);
}

bool names_a_secret(std::string_view name) {
  const auto is_in_name = [lower = to_lower(name)](std::string_view word) { return contains(lower, word); };
  return std::ranges::any_of(std::array{"auth", "key", "token", "secret", "cookie", "password"}, is_in_name);
}

}  // namespace sluice::config
