#include "sluice/routing/identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "field_search.hpp"
#include "marker_search.hpp"
#include "sluice/config/locations.hpp"
#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

std::string name_from(std::string_view text) {
  return printable(trim(text), Caller::longest_name);
}

// Removes the last part of a Unix or Windows path from `path`, and returns it.
std::string_view take_last_part(std::string_view& path) {
  path = trim(path);
  path = path.substr(0, path.find_last_not_of("/\\") + 1);
  const std::string_view part = path.substr(path.find_last_of("/\\") + 1);
  path.remove_suffix(part.size());
  return part;
}

std::string find_mode(const config::Agent& agent, const MarkerSearch& search) {
  auto match = search.first(agent.modes);
  if (!match) match = search.latest(agent.switches);
  if (!match) return agent.default_mode;
  const std::string mode = match->marker->mode.empty() ? to_lower(trim(match->value)) : match->marker->mode;
  constexpr std::size_t longest_mode = 48;
  const auto in_slug = [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; };
  const bool is_slug = !mode.empty() && mode.size() <= longest_mode && std::ranges::all_of(mode, in_slug);
  return is_slug ? mode : agent.default_mode;
}

void find_workspace(const config::Agent& agent, const MarkerSearch& search, Identity& identity) {
  auto match = search.first(agent.workspace);
  if (match && !trim(match->value).empty()) identity.directories.push_back(match->value);
  if (!identity.caller.workspace_inferred) return;

  const bool is_hint = !match;
  if (is_hint) match = search.latest(agent.workspace_hint);
  if (!match) return;
  std::string_view path = match->value;
  if (is_hint) take_last_part(path);
  if (std::string folder = name_from(take_last_part(path)); !folder.empty()) {
    identity.caller.workspace = std::move(folder);
    identity.workspace_source = is_hint ? WorkspaceSource::hint : WorkspaceSource::working_directory;
  }
}

void add_repository(std::string_view remote, Identity& identity) {
  std::string repository = name_from(config::normal_repository(remote));
  if (repository.empty() || std::ranges::count(identity.repositories, repository) > 0) return;
  if (identity.repositories.empty()) identity.caller.repository = repository;
  identity.repositories.push_back(std::move(repository));
}

void read_agents_markers(const config::Agent& agent, const dialect::Request& request, const Headers& headers,
                         const MarkerSearch& search, Identity& identity) {
  Caller& caller = identity.caller;
  identity.agent = &agent;
  if (caller.persona.empty()) {
    const std::string mode = find_mode(agent, search);
    caller.persona = name_from(mode.empty() ? agent.name : agent.name + '-' + mode);
  }
  find_workspace(agent, search, identity);

  FieldSearch fields(headers, request.root());
  for (const std::string& remote : fields.values(agent.repositories)) add_repository(remote, identity);
  std::ranges::move(fields.values(agent.directories), std::back_inserter(identity.directories));

  for (const std::string& header : agent.conversation_headers) {
    if (caller.agent.empty()) caller.agent = name_from(headers.get(header));
  }
  for (const std::string& header : agent.parent_headers) {
    if (caller.parent.empty() && trim(headers.get(header)) != caller.agent)
      caller.parent = name_from(headers.get(header));
  }
}

constexpr std::size_t hashed_opening_bytes = 2048;

std::string_view first_user_text(const dialect::Request& request, const config::Agent* agent) {
  const auto first = std::ranges::find_if(request.texts, [&](const dialect::TextPart& part) {
    const auto starts_it = [&](const std::string& preamble) { return part.text.bytes.starts_with(preamble); };
    return part.place == config::TextPlace::user &&
           (agent == nullptr || std::ranges::none_of(agent->preambles, starts_it));
  });
  return first == request.texts.end() ? "" : first->text.bytes;
}

// The first user message is the one thing that stays the same through a conversation.
std::string conversation_hash(const dialect::Request& request, const Identity& identity) {
  const Caller& caller = identity.caller;
  const std::string_view text = first_user_text(request, identity.agent);
  const std::uint64_t who = stable_hash(caller.workspace, stable_hash(caller.user, text.size()));
  return fmt::format("{:012x}", stable_hash(text.substr(0, hashed_opening_bytes), who) >> 16);
}

// A persona ends in its mode, whether it was recognised or given.
std::string task_of(std::string_view persona, const config::Recognition& recognition) {
  const auto task = recognition.task_of_mode.find(persona.substr(persona.rfind('-') + 1));
  if (task != recognition.task_of_mode.end()) return task->second;
  for (const auto& [mode, its_task] : recognition.task_of_mode) {
    if (contains(mode, "-") && persona.ends_with(mode)) return its_task;
  }
  return "edit";
}

}  // namespace

std::string user_of(const Headers& headers, const config::Key* key) {
  if (key == nullptr || key->trust_user_header) {
    if (std::string named = name_from(headers.get("x-forwarded-user")); !named.empty()) return named;
  }
  if (key != nullptr && !key->user.empty()) return key->user;
  return key == nullptr || key->name.empty() ? std::string(anonymous_user) : key->name;
}

std::vector<std::string> teams_of(const config::Config& config, const config::Key* key,
                                  const std::string& user) {
  std::vector<std::string> teams;
  if (key != nullptr && !key->team.empty()) teams.push_back(key->team);
  const auto& listed = config.memberships.teams_of_user;
  if (const auto own = listed.find(user); own != listed.end())
    teams.insert(teams.end(), own->second.begin(), own->second.end());
  if (key != nullptr) teams.insert(teams.end(), key->group_teams.begin(), key->group_teams.end());
  return teams;
}

Identity identify(const Headers& headers, const config::Key* key, const config::Config& config) {
  Identity identity;
  Caller& caller = identity.caller;
  caller.user = user_of(headers, key);
  identity.teams = teams_of(config, key, caller.user);
  if (!identity.teams.empty()) caller.team = identity.teams.front();
  if (key != nullptr) {
    caller.key = key->name;
    caller.workspace = key->workspace;
  }

  identity.workspace_source = caller.workspace.empty() ? WorkspaceSource::header : WorkspaceSource::key;
  for (const std::string_view header : {"x-workspace", "x-tenant-id"}) {
    if (caller.workspace.empty()) caller.workspace = name_from(headers.get(header));
  }
  caller.workspace_inferred = caller.workspace.empty();
  if (caller.workspace_inferred) {
    caller.workspace = "default";
    identity.workspace_source = WorkspaceSource::none;
  }
  caller.persona = to_lower(name_from(headers.get("x-persona")));
  caller.task = to_lower(name_from(headers.get("x-task")));
  caller.agent = name_from(headers.get("x-agent-id"));
  caller.parent = name_from(headers.get("x-parent-agent-id"));
  if (const auto remote = headers.get("x-repository"); !remote.empty()) add_repository(remote, identity);
  if (const auto directory = trim(headers.get("x-directory")); !directory.empty())
    identity.directories.emplace_back(directory);
  return identity;
}

Identity identify(const dialect::Request& request, const Headers& headers, const config::Key* key,
                  const config::Config& config) {
  const config::Recognition& recognition = config.recognition;
  Identity identity = identify(headers, key, config);
  Caller& caller = identity.caller;
  const MarkerSearch search(headers, request.texts);
  const auto agent = std::ranges::find_if(recognition.agents,
                                          [&](const auto& a) { return search.first(a.when).has_value(); });
  if (agent != recognition.agents.end()) read_agents_markers(*agent, request, headers, search, identity);

  if (caller.persona.empty()) caller.persona = "unknown";
  if (const auto alias = recognition.persona_aliases.find(caller.persona);
      alias != recognition.persona_aliases.end()) {
    caller.persona = alias->second;
  }
  if (caller.task.empty()) caller.task = to_lower(name_from(request.summary.task_class));
  if (caller.task.empty()) caller.task = task_of(caller.persona, recognition);
  identity.named_its_conversation = !caller.agent.empty();
  if (caller.agent.empty()) caller.agent = conversation_hash(request, identity);
  return identity;
}

std::uint64_t opening_key(const dialect::Request& request, const Identity& identity) {
  const std::string_view text = first_user_text(request, identity.agent);
  return stable_hash(text.substr(0, hashed_opening_bytes), stable_hash(identity.caller.user, text.size()));
}

std::uint64_t conversation_key(const Caller& caller) {
  return conversation_key(caller.user, caller.agent);
}

std::uint64_t conversation_key(std::string_view user, std::string_view conversation) {
  return stable_hash(conversation, stable_hash(user));
}

}  // namespace sluice::routing
