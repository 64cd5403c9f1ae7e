#include <fmt/format.h>

#include "clients.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::clients {
namespace {

std::string qwen_model(const Connection& to, const OfferedModel& model) {
  const auto window = model.context_window;
  return fmt::format(
      R"({{"id": {}, "baseUrl": {}, "envKey": "{}", "generationConfig": {{{}"modalities": {{"image": {}}}}}}})",
      literal(model.name), literal(to.api_url()), key_variable,
      window ? fmt::format(R"("contextWindowSize": {}, )", *window) : "", model.takes_images);
}

std::string qwen_settings(const Connection& to) {
  std::vector<std::string> models;
  models.reserve(to.models.size());
  for (const OfferedModel& model : to.models) models.push_back(qwen_model(to, model));
  std::string more;
  if (!to.needs_key) more += fmt::format(",\n  \"env\": {{\"{}\": \"{}\"}}", key_variable, dummy_key);
  more += gemini_cli_tools(to);
  return fmt::format(R"({{
  "security": {{"auth": {{"selectedType": "openai"}}}},
  "model": {{"name": {}}},
  "modelProviders": {{
    "openai": [
      {}
    ]
  }}{}
}}
)",
                     literal(to.model().name), join(models, ",\n      "), more);
}

}  // namespace

void qwen_code(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.qwen/settings.json, then start qwen:", qwen_settings(to));
}

// Only the system's settings override the user's and the project's.
void launch_qwen_code(const Connection& to, AgentLaunch& launch) {
  launch.set({{"QWEN_CODE_SYSTEM_SETTINGS_PATH", launch.write_file("settings.json", qwen_settings(to))},
              {"OPENAI_BASE_URL", to.api_url()},
              {"OPENAI_API_KEY"}});
  launch.unset("OPENAI_MODEL");
}

}  // namespace sluice::cli::clients
