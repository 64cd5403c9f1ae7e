#include "request_splice.hpp"

#include <algorithm>

namespace sluice::dialect {

using wire::Json;

RequestSplice::RequestSplice(RequestBuild& build)
    : build_(&build),
      root_(build.request.root()),
      splice_(root_),
      removed_{"task_class", "litellm_session_id"} {
  const std::string& model = build.target.model.upstream_name;
  if (!root_["model"].is(model)) set("model", quote(model));
  for (const std::string& param : build.quirks().refused_params) drop(param);
}

void RequestSplice::set(std::string_view name, std::string json) {
  set_.push_back({std::string(name), std::move(json)});
}

void RequestSplice::drop(std::string_view name) {
  if (root_[name].exists()) build_->drop(name);
  remove(name);
}

void RequestSplice::set_inside(std::string_view outer, std::string_view name, std::string json) {
  if (root_[outer].is_object()) {
    splice_.set(root_[outer], name, std::move(json));
  } else {
    set(outer, '{' + quote(name) + ':' + json + '}');
  }
}

wire::Rope RequestSplice::apply() {
  splice_.remove_if(root_, [&](Json member) {
    return std::ranges::any_of(removed_, [&](std::string_view name) { return member.key_is(name); });
  });
  for (const config::Param& param : build_->route_params()) {
    if (!root_[param.name] && std::ranges::count(set_, param.name, &config::Param::name) == 0) {
      set_.push_back(param);
    }
  }
  for (config::Param& member : set_) {
    if (!is_removed(member.name)) splice_.set(root_, member.name, std::move(member.json));
  }
  return splice_.apply();
}

bool RequestSplice::is_removed(std::string_view name) const {
  return std::ranges::find(removed_, name) != removed_.end();
}

}  // namespace sluice::dialect
