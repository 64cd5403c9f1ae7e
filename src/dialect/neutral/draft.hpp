#pragma once

#include "../request_build.hpp"
#include "conversation.hpp"
#include "sluice/wire/json_writer.hpp"

namespace sluice::dialect {

// A translated request being written: an open object, and the steps that encoders share. An encoder
// writes what may change between turns after the turns, so that the bytes before stay a prefix.
class Draft {
 public:
  // Chat's name for a sampling value, and the dialect's.
  using SamplingName = std::pair<std::string_view, std::string_view>;

  explicit Draft(RequestBuild& build);

  RequestBuild& build() { return *build_; }
  wire::JsonWriter& json() { return json_; }

  // Starts a top-level member.
  wire::JsonWriter& member(std::string_view name);
  // Writes one, unless the model refuses it.
  void option(std::string_view name, std::string_view json);
  // Writes the values that have a name here into the open object, and names the others as dropped.
  void sampling(const Conversation& conversation, std::initializer_list<SamplingName> names);

  // Each of these writes one value.
  void joined_text(std::span<const Content> content);
  void url(const Content& attachment);
  void arguments_as_object(const Arguments& arguments);
  void arguments_as_string(const Arguments& arguments);

  // Writes a cache_control member, up to the four that Anthropic allows.
  void cache_mark(wire::Json mark);
  // What the target issued with this turn. Reasoning that is not its own is named as dropped.
  Provenance reasoning_of(const Turn& turn);

  // Adds the params that no member has set, and closes the object.
  wire::Rope finish(std::span<const config::Param> params);

 private:
  RequestBuild* build_;
  wire::JsonWriter json_;
  std::vector<std::string> members_;
  int cache_marks_ = 0;
};

// Writes neighbours of one role as one message, which puts results before any text that follows them.
class MergedTurns {
 public:
  MergedTurns(wire::JsonWriter& json, std::string_view list_name) : json_(&json), list_name_(list_name) {}

  // Leaves the list of a message of this role open.
  void enter(std::string_view role);
  void leave();

 private:
  wire::JsonWriter* json_;
  std::string_view list_name_;
  std::string_view open_role_;
};

bool has_attachment(std::span<const Content> content);

}  // namespace sluice::dialect
