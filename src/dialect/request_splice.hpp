#pragma once

#include "request_build.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::dialect {

// The edits to a request that stays in its dialect. Those that all dialects share are made by apply():
// the model's name, no task_class, no refused params, and the route's params.
class RequestSplice {
 public:
  explicit RequestSplice(RequestBuild& build);

  // These three are for members of the top level. Each overrules a route's param of that name.
  void set(std::string_view name, std::string json);
  void remove(std::string_view name) { removed_.push_back(name); }
  // Removes the member, and records it as dropped if the client had sent it.
  void drop(std::string_view name);
  // Sets a member of a top-level object, which is added if it is missing.
  void set_inside(std::string_view outer, std::string_view name, std::string json);

  // For edits below the top level.
  wire::Splice& inner() { return splice_; }

  wire::Rope apply();

 private:
  bool is_removed(std::string_view name) const;

  RequestBuild* build_;
  wire::Json root_;
  wire::Splice splice_;
  std::vector<config::Param> set_;
  std::vector<std::string_view> removed_;
};

}  // namespace sluice::dialect
