#include "gateway/inference/recall_location.hpp"

namespace sluice::gateway {
namespace {

void recall_workspace(routing::Identity& identity, ConversationStore& conversations) {
  Caller& caller = identity.caller;
  if (identity.workspace_source == routing::WorkspaceSource::working_directory) {
    conversations.remember_workspace(routing::conversation_key(caller), caller.workspace);
  } else if (auto known = conversations.workspace(routing::conversation_key(caller))) {
    caller.workspace = std::move(*known);
  }
}

}  // namespace

void recall_location(routing::Identity& identity, ConversationStore& conversations,
                     const config::Config& config) {
  Caller& caller = identity.caller;
  if (!identity.named_its_conversation) return;
  if (caller.workspace_inferred) recall_workspace(identity, conversations);

  const std::uint64_t own = routing::conversation_key(caller);
  std::optional<Location> known = conversations.location(own);
  if (!known && !caller.parent.empty())
    known = conversations.location(routing::conversation_key(caller.user, caller.parent));
  Location location = known.value_or(Location{});

  if (!caller.repository.empty()) {
    location.repository = caller.repository;
  } else if (!location.repository.empty()) {
    caller.repository = identity.repositories.emplace_back(location.repository);
  }
  if (identity.directories.empty()) {
    if (!location.directory.empty()) identity.directories.push_back(location.directory);
  } else if (!config.restrictions.empty()) {
    const std::string& directory = identity.directories.front();
    location.directory = directory.size() <= Location::longest_directory ? directory : "";
  }
  if (known || location != Location{}) conversations.remember_location(own, location);
}

}  // namespace sluice::gateway
