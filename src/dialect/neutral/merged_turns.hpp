#pragma once

#include <string_view>

#include "sluice/wire/json_writer.hpp"

namespace sluice::dialect {

// Writes consecutive turns of one role as one message, so that results come before any text that follows
// them.
class MergedTurns {
 public:
  MergedTurns(wire::JsonWriter& json, std::string_view list_name) : json_(&json), list_name_(list_name) {}

  // Starts a message of this role, unless one is open already. Its list of content stays open.
  void enter(std::string_view role);
  void leave();

 private:
  wire::JsonWriter* json_;
  std::string_view list_name_;
  std::string_view open_role_;
};

}  // namespace sluice::dialect
