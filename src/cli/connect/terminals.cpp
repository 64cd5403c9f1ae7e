#include <fmt/format.h>

#include <algorithm>

#include "../shell.hpp"
#include "clients.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::clients {
namespace {

// opencode keeps this much of the window free for the answer, and requires it whenever a window is given.
Tokens opencode_output(Tokens window, std::optional<Tokens> model_cap) {
  constexpr Tokens most_it_asks_for = 32000;
  return std::min({model_cap.value_or(most_it_asks_for), most_it_asks_for, window / 4});
}

std::string opencode_models(const Connection& to) {
  std::vector<std::string> members;
  for (const OfferedModel& model : to.models) {
    std::string limit;
    if (const auto window = model.context_window) {
      limit = fmt::format(R"("limit": {{"context": {}, "output": {}}})", *window,
                          opencode_output(*window, model.max_output_tokens));
    }
    members.push_back(fmt::format("{}: {{{}}}", literal(model.name), limit));
  }
  return join(members, ",\n        ");
}

std::string opencode_mcp(const Connection& to, const std::string& key) {
  if (!to.has_tools) return "";
  const std::string headers =
      to.needs_key ? fmt::format(R"(, "headers": {{"Authorization": "Bearer {}"}})", key) : "";
  return fmt::format(R"(,
  "mcp": {{
    "sluice": {{"type": "remote", "url": {}, "oauth": false{}}}
  }})",
                     literal(to.mcp_url()), headers);
}

}  // namespace

// In TOML, a key that follows a table belongs to it. So the keys go at the file's top, the tables at its end.
void codex(const Connection& to, Instructions& out) {
  const auto key_line = [&](std::string_view setting) {
    return to.needs_key ? fmt::format("{} = {}\n", setting, literal(key_variable)) : "";
  };
  std::string keys = fmt::format("model_provider = \"sluice\"\nmodel = {}\n", literal(to.model().name));
  if (const auto window = to.model().context_window)
    keys += fmt::format("model_context_window = {}\n", *window);
  out.step("Put at the top of ~/.codex/config.toml, in place of any such lines:", keys);

  std::string tables = fmt::format(R"([model_providers.sluice]
name = "Sluice"
base_url = {}
wire_api = "responses"
{})",
                                   literal(to.api_url()), key_line("env_key"));
  if (to.has_tools) {
    tables += fmt::format("\n[mcp_servers.sluice]\nurl = {}\n{}", literal(to.mcp_url()),
                          key_line("bearer_token_env_var"));
  }
  out.step("Put at the end of ~/.codex/config.toml, then start codex:", tables);
}

void opencode(const Connection& to, Instructions& out) {
  const std::string key = to.needs_key ? fmt::format("{{env:{}}}", key_variable) : key_to_type(to);
  out.step("Merge into ~/.config/opencode/opencode.json, then start opencode:",
           fmt::format(R"({{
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
                       opencode_mcp(to, key)));
}

void aider(const Connection& to, Instructions& out) {
  const std::string model = "openai/" + to.model().name;
  if (const auto window = to.model().context_window) {
    out.step("Merge into ~/.aider.model.metadata.json, so that Aider knows the model's window:",
             fmt::format(R"({{{}: {{"max_input_tokens": {}, "litellm_provider": "openai", "mode": "chat"}}}})"
                         "\n",
                         literal(model), *window));
  }
  out.step("Run this in your project:",
           fmt::format("aider --model {} --openai-api-base {} --openai-api-key {}\n", shell_word(model),
                       shell_word(to.api_url()), key_in_shell(to)));
  if (to.has_tools) out.note("Aider has no MCP client, so it cannot use Sluice's tools.");
}

}  // namespace sluice::cli::clients
