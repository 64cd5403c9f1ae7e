#pragma once

#include "sluice/config/config.hpp"
#include "sluice/core/record.hpp"
#include "sluice/dialect/request.hpp"

namespace sluice::routing {

inline constexpr std::string_view anonymous_user = "anonymous";

enum class WorkspaceSource : std::uint8_t { key, header, working_directory, hint, none };

struct Identity {
  Caller caller;
  std::vector<std::string> teams;  // all that the caller is in
  WorkspaceSource workspace_source = WorkspaceSource::none;
  bool named_its_conversation = false;   // caller.agent came from a header, not from a hash
  const config::Agent* agent = nullptr;  // null if none was recognised
  // All that the request names, the first being the one that it is in.
  std::vector<std::string> directories;   // as they were written
  std::vector<std::string> repositories;  // in their normal form
};

std::string user_of(const Headers& headers, const config::Key* key);

// The key's team, then those that list the user, then those of the user's groups. The first one pays.
std::vector<std::string> teams_of(const config::Config& config, const config::Key* key,
                                  const std::string& user);

// Identifies the caller from the headers alone, for a request whose body has not been or cannot be read.
Identity identify(const Headers& headers, const config::Key* key, const config::Config& config);

Identity identify(const dialect::Request& request, const Headers& headers, const config::Key* key,
                  const config::Config& config);

// Names a conversation, alike on every node and in a replay.
std::uint64_t conversation_key(const Caller& caller);
std::uint64_t conversation_key(std::string_view user, std::string_view conversation);
// For a conversation that no header names: all that is left of its name where a request omits the folder.
std::uint64_t opening_key(const dialect::Request& request, const Identity& identity);

}  // namespace sluice::routing
