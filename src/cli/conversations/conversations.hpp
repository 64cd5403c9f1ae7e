#pragma once

#include <string>

#include "../commands.hpp"
#include "sluice/admin/conversation_list.hpp"

namespace sluice::cli {

struct ConversationOptions {
  admin::ConversationTerms terms{.option_prefix = "--"};
  std::size_t limit = 1000;
  std::string id;
  std::string format = "table";
};

void list_conversations(const Common& common, const ConversationOptions& options);
void show_conversation(const Common& common, const ConversationOptions& options);

// `url` is empty for the daemon of this machine's config.
void status(const Common& common, const std::string& url);

}  // namespace sluice::cli
