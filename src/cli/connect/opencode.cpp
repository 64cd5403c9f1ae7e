#include <fmt/format.h>

#include <algorithm>

#include "clients.hpp"
#include "sluice/core/text.hpp"

// Kilo's CLI is a fork of opencode, and takes the same settings.
namespace sluice::cli::clients {
namespace {

// opencode keeps this much of the window free for the answer, and requires it whenever a window is given.
Tokens opencode_output(Tokens window, std::optional<Tokens> model_cap) {
  constexpr Tokens most_it_asks_for = 32000;
  return std::min({model_cap.value_or(most_it_asks_for), most_it_asks_for, window / 4});
}

std::string opencode_models(const Connection& to) {
  // A run passes them in one variable, and Linux allows that 128 KiB.
  constexpr std::size_t most_listed = 200;
  std::vector<std::string> members;
  for (const OfferedModel& model : to.first_models(most_listed)) {
    std::vector<std::string> settings;
    if (const auto window = model.context_window) {
      settings.push_back(fmt::format(R"("limit": {{"context": {}, "output": {}}})", *window,
                                     opencode_output(*window, model.max_output_tokens)));
    }
    // Without these, opencode replaces each image by a note that the model cannot see it.
    if (model.takes_images)
      settings.emplace_back(
          R"("attachment": true, "modalities": {"input": ["text", "image"], "output": ["text"]})");
    members.push_back(fmt::format("{}: {{{}}}", literal(model.name), join(settings)));
  }
  return join(members, ",\n        ");
}

std::string opencode_mcp(const Connection& to, const std::string& key) {
  if (!to.has_tools) return "";
  return fmt::format(R"(,
  "mcp": {{
    "sluice": {{"type": "remote", "url": {}, "oauth": false{}}}
  }})",
                     literal(to.mcp_url()), key_headers(to, key));
}

std::string opencode_config(const Connection& to) {
  const std::string key = to.needs_key ? fmt::format("{{env:{}}}", key_variable) : key_to_type(to);
  return fmt::format(R"({{
  "model": {},
  "provider": {{
    "sluice": {{
      "name": "Sluice",
      "npm": "@ai-sdk/openai-compatible",
      "options": {{"baseURL": {}, "apiKey": "{}"}},
      "models": {{
        {}
      }}
    }}
  }}{}
}}
)",
                     literal("sluice/" + to.model().name), literal(to.api_url()), key, opencode_models(to),
                     opencode_mcp(to, key));
}

}  // namespace

void opencode(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.config/opencode/opencode.json, then start opencode:", opencode_config(to));
}

void launch_opencode(const Connection& to, AgentLaunch& launch) {
  launch.set({{"OPENCODE_CONFIG_CONTENT", opencode_config(to)}});
}

void kilo(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.config/kilo/kilo.json, then start kilo:", opencode_config(to));
}

void launch_kilo(const Connection& to, AgentLaunch& launch) {
  launch.set({{"KILO_CONFIG_CONTENT", opencode_config(to)}});
}

}  // namespace sluice::cli::clients
