#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "clients.hpp"

namespace sluice::cli::clients {
namespace {

// Gemini CLI takes these names for Google's models of its own choice. With a selector, which Sluice removes,
// it sends the name as it is.
std::string name_for_gemini_cli(const std::string& model) {
  constexpr auto own_aliases = std::to_array<std::string_view>({"auto", "pro", "flash", "flash-lite"});
  return std::ranges::count(own_aliases, model) > 0 ? model + "[sluice]" : model;
}

// Its subagents, summaries and checks ask for Google's models by name, whichever model was chosen.
Variables gemini_cli_variables(const Connection& to) {
  return {{"GOOGLE_GEMINI_BASE_URL", to.origin},
          {"GEMINI_API_KEY"},
          {"GEMINI_MODEL", name_for_gemini_cli(to.model().name)},
          {"GEMINI_CLI_CUSTOM_HEADERS", "X-Default-Model: " + to.model().name}};
}

// It has no setting for the window, and compresses the history at a share of the one that it assumes.
std::string compression_setting(const Connection& to) {
  constexpr double assumed_window = 1'048'576;
  constexpr double usual_share = 0.5;
  constexpr double share_of_real_window = 0.7;
  const auto window = to.model().context_window;
  const double share = window ? share_of_real_window * static_cast<double>(*window) / assumed_window : 1;
  return share < usual_share ? fmt::format(",\n  \"model\": {{\"compressionThreshold\": {:.3f}}}", share)
                             : "";
}

}  // namespace

std::string gemini_cli_tools(const Connection& to) {
  if (!to.has_tools) return "";
  return fmt::format(",\n  \"mcpServers\": {{\"sluice\": {{\"httpUrl\": {}{}}}}}", literal(to.mcp_url()),
                     key_headers(to, fmt::format("${}", key_variable)));
}

void gemini_cli(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.gemini/settings.json:",
           fmt::format("{{\n  \"security\": {{\"auth\": {{\"selectedType\": \"gemini-api-key\"}}}}{}{}\n}}\n",
                       compression_setting(to), gemini_cli_tools(to)));
  out.step("Run this, then start gemini in the same shell:", exports(gemini_cli_variables(to), to));
}

void launch_gemini_cli(const Connection& to, AgentLaunch& launch) {
  launch.set(gemini_cli_variables(to));
  // With the base URL alone it picks a kind of login that it then refuses, and a saved login goes to Google.
  launch.set({{"GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key"}});
  // It restarts itself, as after a folder is trusted, without that variable. So Sluice does the restart.
  constexpr int restart_request = 199;
  launch.set({{"GEMINI_CLI_NO_RELAUNCH", "true"}});
  launch.restart_on(restart_request);
  launch.unset("GOOGLE_GENAI_USE_VERTEXAI");
  launch.unset("GOOGLE_GENAI_USE_GCA");
}

}  // namespace sluice::cli::clients
