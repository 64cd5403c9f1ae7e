#include "tools.hpp"

#include <algorithm>
#include <array>

#include "../gemini/gemini.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect {
namespace {

using wire::Json;

// Chat has no tool for web search, so its servers each have a switch.
constexpr std::array<std::string_view, 3> search_switches{"web_search_options", "search_parameters",
                                                          "enable_search"};

bool is_provider_tool(Json tool) {
  const Json type = tool["type"];
  return type && !type.is("function") && !type.is("custom") && !type.is("namespace") && !tool["input_schema"];
}

bool is_search_on(Json value) {
  return value && !value.is_false() && !value["mode"].is("off");
}

std::string provider_tool_name(Json tool) {
  return printable(tool["name"].or_else(tool["type"]).text(), 64);
}

// Responses also declares tools in input items.
std::vector<Json> declared_tools(const Request& request) {
  const Json listed = request.root()["tools"];
  std::vector<Json> tools(listed.begin(), listed.end());
  if (request.summary.endpoint.dialect != Dialect::responses) return tools;
  for (const Json item : request.conversation) {
    if (!item["type"].is("additional_tools")) continue;
    const Json more = item["tools"];
    tools.insert(tools.end(), more.begin(), more.end());
  }
  return tools;
}

bool is_chosen(Json tool, Json choice) {
  if (choice["name"]) return choice["name"].raw() == tool["name"].raw();
  return choice["type"].raw() == tool["type"].raw();
}

bool has_type_in(Json list, const config::Quirks& quirks) {
  return list.is_array() && std::ranges::any_of(list, [&](Json element) {
           return is_refused_type(element["type"].escaped().bytes, quirks) ||
                  has_type_in(element["tools"], quirks);
         });
}

}  // namespace

std::optional<std::string> required_provider_tool(const Request& request) {
  const Json root = request.root();
  const Json choice = root["tool_choice"];
  if (request.summary.endpoint.operation != Operation::converse) return std::nullopt;
  if (request.summary.endpoint.dialect == Dialect::gemini) {
    const std::string_view tool = gemini::declares_functions(root) ? "" : gemini::first_provider_tool(root);
    return tool.empty() ? std::nullopt : std::optional(printable(tool, 64));
  }
  const std::vector<Json> tools = declared_tools(request);
  const bool has_own = !std::ranges::all_of(tools, is_provider_tool);
  const bool may_call = !choice.is("none") && !choice["type"].is("none");
  for (const Json tool : tools) {
    if (may_call && is_provider_tool(tool) && (!has_own || is_chosen(tool, choice)))
      return provider_tool_name(tool);
  }
  if (has_own) return std::nullopt;
  for (const std::string_view name : search_switches) {
    if (is_search_on(root[name])) return std::string(name);
  }
  if (!root["mcp_servers"].empty()) return "mcp_servers";
  const bool has_web_plugin =
      std::ranges::any_of(root["plugins"], [](Json plugin) { return plugin["id"].is("web"); });
  return has_web_plugin ? std::optional<std::string>("web") : std::nullopt;
}

bool is_refused_type(std::string_view type, const config::Quirks& quirks) {
  return std::ranges::any_of(quirks.refused_types, [&](const std::string& refused) {
    return type.starts_with(refused) && (type.size() == refused.size() || type[refused.size()] == '_');
  });
}

bool has_refused_type(const Request& request, const config::Quirks& quirks) {
  if (quirks.refused_types.empty() || request.summary.endpoint.dialect != Dialect::responses) return false;
  // A translated answer is not stored, so a client that may refer to it later is left to the provider.
  if (quirks.presumed.refused_types && !request.root()["store"].is_false()) return false;
  return has_type_in(request.root()["tools"], quirks) || has_type_in(request.conversation, quirks);
}

void splice_provider_tools(RequestBuild& build, RequestSplice& splice) {
  if (build.quirks().provider_tools) return;
  const Json tools = build.request.root()["tools"];
  for (const Json tool : tools) {
    if (is_provider_tool(tool)) build.drop("tools." + provider_tool_name(tool));
  }
  // A choice with no tools to choose from is refused.
  if (!tools.empty() && std::ranges::all_of(tools, is_provider_tool)) splice.remove("tool_choice");
  splice.remove_elements("tools", is_provider_tool);
  for (const std::string_view name : search_switches) splice.drop(name);
  splice.drop("mcp_servers");
}

bool splice_tool_choice(RequestBuild& build, RequestSplice& splice) {
  const Json choice = build.request.root()["tool_choice"];
  const Json mode = choice["type"].or_else(choice);
  const bool is_forced = mode.is("required") || mode.is("any") || choice["name"] || choice["function"];
  if (!is_forced || build.quirks().forced_tool_choice) return is_forced;
  if (build.provider == Dialect::anthropic) {
    splice.set_inside("tool_choice", "type", R"("auto")");
    splice.remove_inside("tool_choice", "name");
  } else {
    splice.set("tool_choice", R"("auto")");
  }
  build.drop("tool_choice");
  return false;
}

}  // namespace sluice::dialect
