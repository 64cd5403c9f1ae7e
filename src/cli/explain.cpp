#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "commands.hpp"
#include "control.hpp"
#include "sluice/core/text.hpp"
#include "sluice/dialect/exchange.hpp"
#include "sluice/gateway/issued_key.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Sample {
  std::string path;
  Headers headers;
  Buffer body;
};

Buffer read_input(const std::string& file) {
  std::ifstream stream(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  std::ostringstream text;
  if (!stream || !(text << stream.rdbuf())) throw UsageError(file + ": cannot read a request from it");
  return Buffer(text.view());
}

// The file holds a request's body, or a capture: {"path": ..., "headers": {...}, "body": {...}}.
Sample read_sample(const ExplainOptions& options) {
  Sample sample{.path = options.path, .body = read_input(options.request_file)};
  for (const std::string_view line : options.headers) {
    const std::string_view name = trim(line.substr(0, line.find(':')));
    if (!contains(line, ":") || !Headers::is_valid_name(name))
      throw UsageError("--header: write it as 'Name: value'");
    sample.headers.add(name, trim(line.substr(line.find(':') + 1)));
  }
  if (const auto document = wire::JsonDocument::scan(sample.body)) {
    const wire::Json root = document->root();
    if (root["body"].is_object() && !root["model"]) {
      if (sample.path.empty()) sample.path = root["path"].text();
      for (const wire::Json header : root["headers"]) sample.headers.add(header.key().bytes, header.text());
      sample.body = Buffer(root["body"].raw());
    }
  }
  if (sample.path.empty()) sample.path = "/v1/chat/completions";
  return sample;
}

std::optional<config::Key> find_key(const config::Config& config, const Headers& headers) {
  const std::string_view bearer = trim(headers.get("authorization"));
  const std::string_view secret =
      bearer.empty() ? trim(headers.get("x-api-key")) : bearer.substr(bearer.rfind(' ') + 1);
  if (secret.empty()) return std::nullopt;
  const auto configured = std::ranges::find(config.keys, secret, &config::Key::secret);
  if (configured != config.keys.end()) return *configured;
  for (const auto& key : known_keys(config)) {
    if (key.revoked || key.digest != store::digest_of(secret)) continue;
    return gateway::key_from(key);
  }
  return std::nullopt;
}

std::string workspace_reason(routing::WorkspaceSource source) {
  constexpr std::array reasons{"the key sets the workspace", "a header names the workspace",
                               "the workspace is the agent's working directory",
                               "the workspace is guessed from a path in a tool call",
                               "nothing names a workspace"};
  return reasons.at(static_cast<std::size_t>(source));
}

void print_text(const Json& result) {
  for (const auto& [key, value] : result.items()) {
    if (key == "why") continue;
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_array()) text = join(value.get<std::vector<std::string>>(), " -> ");
    std::cout << fmt::format("{:<19}{}\n", key, value.is_null() ? "none" : text);
  }
  std::cout << "\nWhy:\n";
  for (const auto& reason : result["why"]) std::cout << "  " << reason.get<std::string>() << '\n';
}

}  // namespace

void explain(const Common& common, const ExplainOptions& options) {
  config::Config config = load_config(common, Secrets::not_needed);
  if (config.catalogue.providers().empty()) config::add_demo_model(config, {});
  Sample sample = read_sample(options);
  const auto endpoint = dialect::endpoint_at(
      dialect::bare_path(std::string_view(sample.path).substr(0, sample.path.find('?'))));
  if (!endpoint) throw UsageError("--path: expected an endpoint such as /v1/chat/completions");
  const auto request = dialect::read_request(*endpoint, std::move(sample.body));
  if (!request) throw UsageError(options.request_file + ": " + request.error().message);

  const auto found_key = find_key(config, sample.headers);
  const config::Key* key = found_key ? &*found_key : nullptr;
  const routing::Identity identity = routing::identify(*request, sample.headers, key, config.recognition);
  const Caller& caller = identity.caller;
  std::vector<std::string> why{workspace_reason(identity.workspace_source)};
  if (key == nullptr && !config.keys.empty())
    why.emplace_back("no known key was given, so the daemon itself would answer 401");
  const auto plan = routing::make_plan(config, {request->summary.model, caller, sample.headers, key}, &why);

  Json result{{"persona", caller.persona},   {"task", caller.task}, {"workspace", caller.workspace},
              {"user", caller.user},         {"route", nullptr},    {"chain", Json::array()},
              {"max_output_tokens", nullptr}};
  if (plan) {
    if (plan->route != nullptr) result["route"] = plan->route->name;
    for (const auto& model : plan->chain) result["chain"].push_back(model->name);
    if (const auto cap = dialect::output_cap(request->summary, plan->route, *plan->chain.front()))
      result["max_output_tokens"] = *cap;
  } else {
    result["error"] = plan.error().message;
  }
  result["why"] = why;
  if (options.format == "json") {
    std::cout << result.dump(2) << '\n';
  } else {
    print_text(result);
  }
  if (!plan) throw std::runtime_error("the request would be refused: " + plan.error().message);
}

}  // namespace sluice::cli
