#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "../shell.hpp"
#include "clients.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::clients {

namespace {

// Subagents, background work and --model ask for a tier, which Claude Code turns into a name by a variable.
struct Tier {
  enum class Class : std::uint8_t { strong, usual, light };

  std::string_view word;
  std::string_view variable;
  Class model_class;
};

constexpr std::array tiers{Tier{"fable", "ANTHROPIC_DEFAULT_FABLE_MODEL", Tier::Class::strong},
                           Tier{"opus", "ANTHROPIC_DEFAULT_OPUS_MODEL", Tier::Class::strong},
                           Tier{"sonnet", "ANTHROPIC_DEFAULT_SONNET_MODEL", Tier::Class::usual},
                           Tier{"haiku", "ANTHROPIC_DEFAULT_HAIKU_MODEL", Tier::Class::light}};

const OfferedModel* find_model(const Connection& to, const auto& is_wanted) {
  const auto found = std::ranges::find_if(to.models, is_wanted);
  return found == to.models.end() ? nullptr : &*found;
}

// A price of nothing is an embedding model's or a local one's, and says nothing of its class.
const OfferedModel* by_price(const Connection& to, Tier::Class wanted) {
  const OfferedModel* best = nullptr;
  for (const OfferedModel& model : to.models) {
    if (model.output_price <= Money()) continue;
    const bool is_better =
        best == nullptr || (wanted == Tier::Class::strong ? model.output_price > best->output_price
                                                          : model.output_price < best->output_price);
    if (is_better) best = &model;
  }
  return best;
}

// The tier's own model; else where the config's routes send that class of work; else the dearest or the
// cheapest.
const OfferedModel& model_of(const Tier& tier, const Connection& to) {
  const OfferedModel* model = find_model(to, [&](const OfferedModel& each) {
    return contains(to_lower(each.name + ' ' + each.upstream_name), tier.word);
  });
  if (model == nullptr && tier.model_class != Tier::Class::usual) {
    const std::string& routed = tier.model_class == Tier::Class::strong ? to.planning_model : to.light_model;
    model = find_model(to, [&](const OfferedModel& each) { return each.name == routed; });
    if (model == nullptr) model = by_price(to, tier.model_class);
  }
  return model == nullptr ? to.model() : *model;
}

// Claude Code knows a model's window and abilities only by Anthropic's own name for it.
bool has_makers_name(const OfferedModel& model) {
  return model.upstream_name.starts_with("claude-") && !contains(model.upstream_name, ".");
}

// One window holds for every name that Claude Code does not know.
std::optional<Tokens> window_for_claude_code(const Connection& to) {
  std::optional<Tokens> window = to.model().context_window;
  for (const Tier& tier : tiers) {
    const OfferedModel& model = model_of(tier, to);
    if (window && !has_makers_name(model)) window = std::min(*window, model.context_window.value_or(*window));
  }
  return window;
}

Variables claude_code_variables(const Connection& to) {
  Variables variables{
      {"ANTHROPIC_BASE_URL", to.origin}, {"ANTHROPIC_AUTH_TOKEN"}, {"ANTHROPIC_MODEL", to.model().name}};
  for (const Tier& tier : tiers) {
    const OfferedModel& model = model_of(tier, to);
    variables.push_back(
        {std::string(tier.variable), has_makers_name(model) ? model.upstream_name : model.name});
  }
  if (const auto window = window_for_claude_code(to))
    variables.push_back({"CLAUDE_CODE_MAX_CONTEXT_TOKENS", std::to_string(*window)});
  variables.insert(variables.end(), {{"ENABLE_TOOL_SEARCH", "true"},
                                     {"CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1"},
                                     {"CLAUDE_CODE_ENABLE_GATEWAY_MODEL_DISCOVERY", "1"}});
  return variables;
}

}  // namespace

// The "env" of the user's settings.json would override the environment, and only --settings overrides that.
void launch_claude_code(const Connection& to, AgentLaunch& launch) {
  Variables variables = claude_code_variables(to);
  for (const std::string_view cloud : {"BEDROCK", "VERTEX", "FOUNDRY"})
    variables.push_back({fmt::format("CLAUDE_CODE_USE_{}", cloud), "0"});
  launch.set(variables);
  JsonValue env = JsonValue::object({{"ANTHROPIC_API_KEY", ""}});
  for (const auto& [name, value] : variables) env.add(name, value.value_or(launch.key()));
  launch.add_arguments(
      {"--settings", launch.write_file("settings.json", JsonValue::object({{"env", env}}).text())});
  if (!to.has_tools) return;
  const std::string servers =
      fmt::format(R"({{"mcpServers": {{"sluice": {{"type": "http", "url": {}{}}}}}}})", literal(to.mcp_url()),
                  key_headers(to, fmt::format("${{{}}}", key_variable)));
  // As two words, the flag would also take the user's prompt for a file.
  launch.add_arguments({"--mcp-config=" + launch.write_file("mcp.json", servers)});
}

void claude_code(const Connection& to, Instructions& out) {
  out.step("Run this, then start claude in the same shell:", exports(claude_code_variables(to), to));
  out.note(R"(To keep these settings, put them under "env" in ~/.claude/settings.json.)");
  if (!window_for_claude_code(to)) {
    out.note(
        "This model's window is not known, and Claude Code will assume a million tokens. Give the model a "
        "context_window in the config, and run this command again.");
  }
  const auto has_other_model = [&](const Tier& tier) { return &model_of(tier, to) != &to.model(); };
  if (std::ranges::any_of(tiers, has_other_model) && to.needs_key)
    out.note("A key that lists its models must list those of the tiers too.");
  out.step("To see the model that really answered and the real cost, add this to ~/.claude/settings.json:",
           fmt::format("{{\"statusLine\": {{\"type\": \"command\", \"command\": {}}}}}\n",
                       literal("sluice status --url " + shell_word(to.origin))));
  if (!to.has_tools) return;
  out.step("Run this once, for the tools:",
           fmt::format("claude mcp add --scope user --transport http sluice {}{}\n", shell_word(to.mcp_url()),
                       key_option(to)));
}

}  // namespace sluice::cli::clients
