#pragma once

#include "../request_build.hpp"
#include "conversation.hpp"
#include "sluice/wire/json_writer.hpp"

namespace sluice::dialect {

// A translated request that is being written: an open JSON object, and the steps that encoders share. An
// encoder writes the options after the turns, so that one turn's bytes stay a prefix of the next's.
class Draft {
 public:
  // Chat's name for a sampling value, and the dialect's.
  using SamplingName = std::pair<std::string_view, std::string_view>;

  explicit Draft(RequestBuild& build);

  RequestBuild& build() { return *build_; }
  wire::JsonWriter& json() { return json_; }

  // Starts a top-level member.
  wire::JsonWriter& member(std::string_view name);
  // Writes a top-level member, unless the model refuses it.
  void option(std::string_view name, std::string_view json);
  // Writes the sampling values that are in `names` into the open object, and records the others as dropped.
  void sampling(const Conversation& conversation, std::span<const SamplingName> names);
  void sampling(const Conversation& conversation, std::initializer_list<SamplingName> names) {
    sampling(conversation, std::span(names.begin(), names.end()));
  }

  // Each of these writes one value.
  void joined_text(std::span<const Content> content);
  void url(const Content& attachment);
  void arguments_as_object(const Arguments& arguments);
  void arguments_as_string(const Arguments& arguments);

  // Writes a cache_control member, up to the four that Anthropic allows.
  void cache_mark(wire::Json mark);
  // Finds the reasoning state that the target issued with this turn. Any other reasoning is recorded as
  // dropped.
  Provenance reasoning_of(const Turn& turn);

  // Adds the params that no member has set, and closes the object.
  wire::Rope finish(std::span<const config::Param> params);

 private:
  RequestBuild* build_;
  wire::JsonWriter json_;
  std::vector<std::string> members_;
  int cache_marks_ = 0;
};

bool has_attachment(std::span<const Content> content);

}  // namespace sluice::dialect
