#include <fmt/format.h>

#include <algorithm>

#include "../shell.hpp"
#include "clients.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::clients {
namespace {

// The session's header names the conversation. An extension must give every field, so pi's own defaults stand
// for what is not known.
std::string pi_model(const OfferedModel& model) {
  constexpr Tokens usual_window = 128'000;
  constexpr Tokens usual_cap = 16'384;
  const Tokens window = model.context_window.value_or(usual_window);
  return fmt::format(R"({{"id": {0}, "name": {0}, "input": [{1}], "contextWindow": {2}, "maxTokens": {3},
         "reasoning": false, "cost": {{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}},
         "compat": {{"sendSessionAffinityHeaders": true}}}})",
                     literal(model.name), model.takes_images ? R"("text", "image")" : R"("text")", window,
                     std::min({model.max_output_tokens.value_or(usual_cap), 2 * usual_cap, window / 4}));
}

std::string pi_provider(const Connection& to) {
  std::vector<std::string> models;
  std::ranges::transform(to.models, std::back_inserter(models), pi_model);
  return fmt::format(R"({{
      "baseUrl": {},
      "api": "openai-completions",
      "apiKey": "{}",
      "models": [
        {}
      ]
    }})",
                     literal(to.api_url()), to.needs_key ? fmt::format("${}", key_variable) : key_to_type(to),
                     join(models, ",\n        "));
}

}  // namespace

void pi(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.pi/agent/models.json:",
           fmt::format("{{\n  \"providers\": {{\n    \"sluice\": {}\n  }}\n}}\n", pi_provider(to)));
  out.step(
      "Merge into ~/.pi/agent/settings.json, then start pi:",
      fmt::format("{{\"defaultProvider\": \"sluice\", \"defaultModel\": {}}}\n", literal(to.model().name)));
  if (!to.has_tools) return;
  out.step("Run this once, for the tools:",
           fmt::format("pi mcp add sluice --url {}{}\n", shell_word(to.mcp_url()),
                       to.needs_key ? fmt::format(" --bearer-token-env-var {}", key_variable) : ""));
}

// The provider has a name of its own, since one in the user's models.json would override its address.
void launch_pi(const Connection& to, AgentLaunch& launch) {
  const std::string extension =
      fmt::format("export default (pi) => pi.registerProvider(\"sluice-run\", {});\n", pi_provider(to));
  launch.add_arguments(
      {"--extension", launch.write_file("sluice.js", extension), "--model", "sluice-run/" + to.model().name});
}

}  // namespace sluice::cli::clients
