#include "clients.hpp"

#include <algorithm>
#include <array>

namespace sluice::cli {

std::span<const Client> known_clients() {
  using namespace clients;
  static constexpr auto all = std::to_array<Client>({
      {"cline", "Cline", cline, launch_cline, "cline", "cline"},
      {"roo", "Roo Code and its forks, such as Zoo Code", roo},
      {"claude-code", "Claude Code", claude_code, launch_claude_code, "claude", "@anthropic-ai/claude-code",
       SavedLogin{"CLAUDE_CONFIG_DIR", ".claude", ".credentials.json", "claudeAiOauth"}},
      {"codex", "Codex", codex, launch_codex, "codex", "@openai/codex",
       SavedLogin{"CODEX_HOME", ".codex", "auth.json", "refresh_token"}},
      {"opencode", "opencode", opencode, launch_opencode, "opencode", "opencode-ai",
       SavedLogin{"XDG_DATA_HOME", ".local/share", "opencode/auth.json", R"("oauth")"}},
      {"gemini-cli", "Gemini CLI", gemini_cli, launch_gemini_cli, "gemini", "@google/gemini-cli",
       SavedLogin{"GEMINI_CLI_HOME", "", ".gemini/settings.json", "oauth-personal"}},
      {"qwen-code", "Qwen Code", qwen_code, launch_qwen_code, "qwen", "@qwen-code/qwen-code",
       SavedLogin{"QWEN_HOME", ".qwen", "oauth_creds.json", "refresh_token"}},
      {"kilo", "Kilo Code", kilo, launch_kilo, "kilo", "@kilocode/cli",
       SavedLogin{"XDG_DATA_HOME", ".local/share", "kilo/auth.json", R"("oauth")"}},
      {"pi", "pi", pi, launch_pi, "pi", "@earendil-works/pi-coding-agent",
       SavedLogin{"PI_CODING_AGENT_DIR", ".pi/agent", "auth.json", R"("oauth")"}},
      {"continue", "Continue", continue_dev, launch_continue, "cn", "@continuedev/cli"},
      {"copilot", "GitHub Copilot CLI", copilot, launch_copilot, "copilot", "@github/copilot",
       SavedLogin{"COPILOT_HOME", ".copilot", "config.json", R"("login")"}},
      {"goose", "Goose", goose, launch_goose, "goose"},
      {"aider", "Aider", aider, launch_aider, "aider"},
      {"zed", "Zed", zed},
      {.name = "cursor", .title = "Cursor", .write_settings = cursor, .calls_from_the_internet = true},
      {"openai", "OpenAI's SDKs", openai},
      {"curl", "curl", curl},
  });
  return all;
}

const Client* find_client(std::string_view name) {
  const std::span<const Client> all = known_clients();
  const auto found = std::ranges::find_if(all, [&](const Client& client) {
    return client.name == name || (!name.empty() && client.program == name);
  });
  return found == all.end() ? nullptr : &*found;
}

std::vector<std::string> client_names() {
  std::vector<std::string> names;
  for (const Client& client : known_clients()) names.emplace_back(client.name);
  return names;
}

}  // namespace sluice::cli
