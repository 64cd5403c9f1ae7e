#include "merged_turns.hpp"

namespace sluice::dialect {

void MergedTurns::enter(std::string_view role) {
  if (role == open_role_) return;
  leave();
  open_role_ = role;
  json_->object().word("role", role).array(list_name_);
}

void MergedTurns::leave() {
  if (open_role_.empty()) return;
  open_role_ = {};
  json_->end().end();
}

}  // namespace sluice::dialect
