#include "sluice/config/mcp.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/config/environment.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

constexpr std::size_t most_servers = 256;
constexpr std::size_t largest_result = std::size_t{1} << 30;
constexpr int timeouts_in_a_call = 10;

bool is_server_name(std::string_view name) {
  const auto is_allowed = [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; };
  return !name.empty() && name.size() <= McpServer::longest_name && is_alphanumeric(name[0]) &&
         !is_digit(name[0]) && !name.ends_with('_') && !contains(name, "__") &&
         std::ranges::all_of(name, is_allowed);
}

// A value from a variable is treated as a secret. Commands that call no server do not need it to be set.
std::optional<std::string> read_text(const Node& node, McpServer& server) {
  const std::string source = node.source();
  const LoadOptions& options = node.document().options();
  if (!options.needs_secrets && contains(source, "${")) return std::nullopt;
  for (auto at = source.find("${"); at != std::string::npos; at = source.find("${", at + 1)) {
    auto value = expand_variables(source.substr(at, source.find('}', at) - at + 1), options.environment);
    if (value) server.secrets.push_back(std::move(*value));
  }
  auto text = node.text();
  if (text && text->find('\0') != std::string::npos) node.error("this must not hold a NUL character");
  if (text && names_a_secret(node.key())) server.secrets.push_back(text->substr(text->rfind(' ') + 1));
  return text;
}

void forbid(Section& section, std::initializer_list<const char*> keys, std::string_view needed) {
  for (const char* key : keys) {
    if (section[key].exists()) section[key].error(fmt::format("this is only for a server with {}", needed));
  }
}

Command read_command(Section& section, McpServer& server) {
  forbid(section, {"headers", "ca_file", "client_cert_file", "client_key_file"}, "a url");
  const Node program = section["command"];
  const Document& document = program.document();
  std::error_code no_folder;
  const auto folder = as_file_path(section["cwd"]).value_or(document.file().parent_path() / ".");
  Command command{.folder = std::filesystem::absolute(folder, no_folder).lexically_normal()};

  const auto name = read_text(program, server);
  if (name && (name->empty() || contains(name->substr(0, name->find('/')), " ")))
    program.error("name only the program here, and list its arguments under args");
  command.program = name.value_or("");
  for (const Node& item : section["args"].items())
    command.arguments.push_back(read_text(item, server).value_or(""));

  for (const char* inherited : {"PATH", "HOME"}) {
    const std::string_view value = variable(document.options().environment, inherited);
    if (!value.empty()) command.environment[inherited] = value;
  }
  for (const Node& entry : section["env"].entries()) {
    if (entry.key().empty() || contains(entry.key(), "=")) entry.error("this is not a variable's name");
    command.environment[entry.key()] = read_text(entry, server).value_or("");
  }
  return command;
}

void read_header(const Node& header, McpServer& server, Headers& headers) {
  constexpr std::array own{"host",   "content-length",  "content-type", "transfer-encoding", "connection",
                           "expect", "accept-encoding", "accept",       "last-event-id"};
  const std::string name = to_lower(header.key());
  const std::string value(trim(read_text(header, server).value_or("")));
  if (!Headers::is_valid_name(name)) {
    header.error("this is not a valid header name");
  } else if (std::ranges::count(own, name) > 0 || name.starts_with("mcp-")) {
    header.error("Sluice sets this header itself; remove it");
  } else if (printable(value, 8192) != value) {
    header.error("a header's value must be one line of at most 8 KiB");
  }
  headers.add(header.key(), value);
}

McpEndpoint read_endpoint(Section& section, McpServer& server, const Proxies& proxies) {
  forbid(section, {"args", "env", "cwd"}, "a command");
  McpEndpoint endpoint;
  if (const auto text = read_text(section["url"], server)) {
    auto url = parse_url(*text);
    if (url) endpoint.url = std::move(*url);
    if (!url) section["url"].error(url.error());
  }
  endpoint.proxy = proxies.for_url(endpoint.url);
  for (const Node& header : section["headers"].entries()) read_header(header, server, endpoint.headers);
  endpoint.tls_files = read_tls_files(section, endpoint.url.tls);
  return endpoint;
}

void read_bounds(Section& section, McpServer& server) {
  const Node tools = section["tools"];
  if ((tools.exists() || tools.is_blank()) && tools.items_or_self().empty())
    tools.error("name at least one tool, or leave it out");
  server.tools = tools.texts_or_none();
  server.limits = read_limits(section["limits"]);
  if (server.limits.has_budget() || server.limits.tokens_per_minute)
    section["limits"].error("a tool call has no tokens and no cost; use rate, burst or concurrency");
  assign(server.timeout, as_duration(section["timeout"]));
  server.max_timeout = std::min(server.timeout, longest_duration / timeouts_in_a_call) * timeouts_in_a_call;
  assign(server.max_timeout, as_duration(section["max_timeout"]));
  if (server.max_timeout < server.timeout) section["max_timeout"].error("this must be at least timeout");
  assign(server.start_timeout, as_duration(section["start_timeout"]));
  assign(server.list_wait, as_duration(section["list_wait"], 0s));
  assign(server.max_result_size, as_byte_size(section["max_result_size"]));
  if (server.max_result_size > largest_result) section["max_result_size"].expected("at most 1GiB");
}

McpServer read_server(const Node& node, const Proxies& proxies) {
  Section section(node);
  McpServer server{.name = node.key()};
  if (!is_server_name(server.name)) {
    node.error(fmt::format(
        "a server's name begins the names of its tools: use up to {} letters, digits, - and _, with a letter "
        "first, no __ and no _ at the end",
        McpServer::longest_name));
  }
  if (section["command"].exists() == section["url"].exists()) node.error("give either a command or a url");
  if (section["url"].exists()) {
    server.reached_by = read_endpoint(section, server, proxies);
  } else {
    server.reached_by = read_command(section, server);
  }
  read_bounds(section, server);
  return server;
}

void warn_of_useless_tools(const Key& key, const McpSettings& settings, Config& config) {
  if (!key.tools.empty() && std::ranges::count(key.scopes, KeyScope::mcp) == 0)
    config.warnings.push_back(fmt::format(R"(the key "{}" lists tools, but lacks the scope mcp)", key.name));
  for (const std::string& pattern : key.tools) {
    const std::string server = pattern.substr(0, pattern.find("__"));
    const auto is_named = [&](const std::string& name) { return equals_ignoring_case(name, server); };
    if (is_glob(server) || (server != pattern && std::ranges::any_of(settings.names(), is_named))) continue;
    config.warnings.push_back(
        fmt::format(R"("{}" in the tools of the key "{}" fits no MCP server; write it as server__tool)",
                    pattern, key.name));
  }
}

}  // namespace

void read_mcp_servers(const Node& node, Config& config) {
  McpSettings settings;
  for (const Node& entry : node.entries()) {
    // Allow-lists ignore letter case.
    for (const std::string& other : settings.names()) {
      if (equals_ignoring_case(other, entry.key()))
        entry.error(fmt::format(R"(this name differs from "{}" only in letter case)", other));
    }
    settings.servers.push_back(std::make_shared<McpServer>(read_server(entry, config.proxies)));
  }
  if (settings.servers.size() > most_servers) node.error(fmt::format("list at most {}", most_servers));
  if (settings.servers.empty()) return;
  for (const Key& key : config.keys) warn_of_useless_tools(key, settings, config);
  config.mcp = std::make_shared<McpSettings>(std::move(settings));
}

}  // namespace sluice::config
