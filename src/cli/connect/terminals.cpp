#include <fmt/format.h>

#include <algorithm>

#include "../shell.hpp"
#include "clients.hpp"

// The terminal agents that need only variables or flags.
namespace sluice::cli::clients {
namespace {

Variables copilot_variables(const Connection& to) {
  Variables variables{{"COPILOT_PROVIDER_TYPE", "openai"},
                      {"COPILOT_PROVIDER_BASE_URL", to.api_url()},
                      {"COPILOT_PROVIDER_API_KEY"},
                      {"COPILOT_MODEL", to.model().name}};
  if (const auto window = to.model().context_window) {
    const Tokens output = std::min(to.model().max_output_tokens.value_or(*window), *window / 4);
    variables.push_back({"COPILOT_PROVIDER_MAX_PROMPT_TOKENS", std::to_string(*window - output)});
  }
  return variables;
}

Variables goose_variables(const Connection& to) {
  Variables variables{{"GOOSE_PROVIDER", "openai"},
                      {"GOOSE_MODEL", to.model().name},
                      {"OPENAI_HOST", to.origin + '/'},
                      {"OPENAI_BASE_PATH", "v1/chat/completions"},
                      {"OPENAI_API_KEY"}};
  if (const auto window = to.model().context_window)
    variables.push_back({"GOOSE_CONTEXT_LIMIT", std::to_string(*window)});
  return variables;
}

std::string aider_model(const Connection& to) {
  return "openai/" + to.model().name;
}

std::string aider_metadata(const Connection& to, Tokens window) {
  return fmt::format(R"({{{}: {{"max_input_tokens": {}, "litellm_provider": "openai", "mode": "chat"}}}})"
                     "\n",
                     literal(aider_model(to)), window);
}

}  // namespace

void copilot(const Connection& to, Instructions& out) {
  out.step("Run this, then start copilot in the same shell:", exports(copilot_variables(to), to));
  if (!to.has_tools) return;
  out.step("For the tools, merge into ~/.copilot/mcp-config.json:",
           fmt::format(R"({{"mcpServers": {{"sluice": {{"type": "http", "url": {}, "tools": ["*"]{}}}}}}})"
                       "\n",
                       literal(to.mcp_url()), key_headers(to, fmt::format("${{{}}}", key_variable))));
}

void launch_copilot(const Connection& to, AgentLaunch& launch) {
  launch.set(copilot_variables(to));
  for (const std::string_view setting : {"BEARER_TOKEN", "API_KEY_COMMAND", "WIRE_MODEL", "TRANSPORT"})
    launch.unset(fmt::format("COPILOT_PROVIDER_{}", setting));
}

void goose(const Connection& to, Instructions& out) {
  out.note("These settings follow Goose's documentation, and have not been run.");
  out.step("Run this, then start goose in the same shell:", exports(goose_variables(to), to));
  if (to.has_tools) {
    out.note(fmt::format("For the tools, add a remote extension in `goose configure`, with the address {}{}",
                         to.mcp_url(),
                         to.needs_key ? " and your key in an Authorization: Bearer header." : ""));
  }
}

void launch_goose(const Connection& to, AgentLaunch& launch) {
  launch.set(goose_variables(to));
  launch.unset("OPENAI_BASE_URL");
}

void aider(const Connection& to, Instructions& out) {
  if (const auto window = to.model().context_window) {
    out.step("Merge into ~/.aider.model.metadata.json, so that Aider knows the model's window:",
             aider_metadata(to, *window));
  }
  out.step("Run this in your project:",
           fmt::format("aider --model {} --openai-api-base {} --openai-api-key {}\n",
                       shell_word(aider_model(to)), shell_word(to.api_url()), key_in_shell(to)));
  if (to.has_tools) out.note("Aider has no MCP client, so it cannot use Sluice's tools.");
}

// Other users can read a command's arguments, so the key is in a variable.
void launch_aider(const Connection& to, AgentLaunch& launch) {
  launch.set({{"AIDER_OPENAI_API_KEY"}});
  launch.add_arguments({"--model", aider_model(to), "--openai-api-base", to.api_url()});
  if (const auto window = to.model().context_window)
    launch.add_arguments(
        {"--model-metadata-file", launch.write_file("models.json", aider_metadata(to, *window))});
}

}  // namespace sluice::cli::clients
