#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "../shell.hpp"
#include "clients.hpp"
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

}  // namespace

void claude_code(const Connection& to, Instructions& out) {
  std::string exports =
      fmt::format("export ANTHROPIC_BASE_URL={}\nexport ANTHROPIC_AUTH_TOKEN={}\nexport ANTHROPIC_MODEL={}\n",
                  shell_word(to.origin), key_in_shell(to), shell_word(to.model().name));
  // One window holds for every name that Claude Code does not know.
  std::optional<Tokens> window = to.model().context_window;
  bool names_other_models = false;
  for (const Tier& tier : tiers) {
    const OfferedModel& model = model_of(tier, to);
    exports += fmt::format("export {}={}\n", tier.variable,
                           shell_word(has_makers_name(model) ? model.upstream_name : model.name));
    if (window && !has_makers_name(model)) window = std::min(*window, model.context_window.value_or(*window));
    names_other_models |= &model != &to.model();
  }
  if (window) exports += fmt::format("export CLAUDE_CODE_MAX_CONTEXT_TOKENS={}\n", *window);
  exports += "export ENABLE_TOOL_SEARCH=true\nexport CLAUDE_CODE_GATEWAY_HINT_HEADERS=1\n";
  out.step("Run this, then start claude in the same shell:", exports);
  out.note(R"(To keep these settings, put them under "env" in ~/.claude/settings.json.)");
  if (!window) {
    out.note(
        "This model's window is not known, and Claude Code will assume a million tokens. Give the model a "
        "context_window in the config, and run this command again.");
  }
  if (names_other_models && to.needs_key)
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
