#include "refused_names.hpp"

#include <algorithm>
#include <set>

#include "../finished_body.hpp"
#include "optional_fields.hpp"
#include "sluice/config/repair_rules.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::dialect {
namespace {

bool removes(RequestBuild& build, std::span<const std::string> refused, std::string_view name) {
  if (!any_glob_matches(refused, name) || any_glob_matches(config::repair_rules().protected_headers, name))
    return false;
  build.drop(to_lower(name));
  return true;
}

bool has_key_at_any_depth(wire::Json value, std::span<const std::string_view> names) {
  const bool is_object = value.is_object();
  return std::ranges::any_of(value, [&](wire::Json child) {
    return (is_object && std::ranges::count(names, child.key().bytes) > 0) ||
           has_key_at_any_depth(child, names);
  });
}

// Indexing the body again is costly, so the last name of each path is first sought: in the client's index,
// and in the bytes that Sluice has added.
bool may_have_any(wire::Json request, const wire::Rope& body, const std::vector<std::string>& paths) {
  const std::string_view original = request.raw();
  std::vector<std::string_view> added = body.slices();
  std::erase_if(added, [&](std::string_view slice) {
    return std::less_equal()(original.data(), slice.data()) &&
           std::less()(slice.data(), original.data() + original.size());
  });
  std::vector<std::string_view> names;
  for (const std::string_view path : paths) {
    const std::string_view name = names.emplace_back(path.substr(path.rfind('.') + 1));
    const auto has_name = [&](std::string_view slice) { return contains(slice, name); };
    if (is_glob(name) || (name == path && !request[name].raw().empty()) ||
        std::ranges::any_of(added, has_name))
      return true;
  }
  return std::ranges::any_of(request, [&](wire::Json member) { return has_key_at_any_depth(member, names); });
}

// Empty if the flag is left out.
std::string fitted_beta(std::string_view flag, std::string_view header, RequestBuild& build) {
  const config::Quirks& quirks = build.quirks();
  for (const auto& [name, other] : quirks.renamed_betas) {
    if (name == flag) flag = other;
  }
  const bool is_allowed = !quirks.allowed_betas || equals_ignoring_case(header, "openai-beta") ||
                          any_glob_matches(*quirks.allowed_betas, flag);
  if (!is_allowed) build.drop(to_lower(flag));
  return is_allowed && !removes(build, quirks.refused_betas, flag) ? std::string(flag) : "";
}

}  // namespace

bool is_beta_header(std::string_view name) {
  return equals_ignoring_case(name, "anthropic-beta") || equals_ignoring_case(name, "openai-beta");
}

// It works on the finished body, so that it treats a splice and a translation alike.
void remove_refused_fields(RequestBuild& build, wire::Rope& body) {
  const std::vector<std::string>& refused = build.quirks().refused_fields;
  if (refused.empty() || !may_have_any(build.request.root(), body, refused)) return;
  const auto may_hold_one = [&](const std::string& path) {
    return std::ranges::any_of(
        refused, [&](const std::string& name) { return is_glob(name) || starts_ignoring_case(name, path); });
  };
  edit_finished_body(body, [&](wire::Json root, wire::Splice& splice) {
    std::map<const char*, wire::Json> parents;
    std::set<const char*> fields;
    OptionalFields::visit(root, may_hold_one,
                          [&](const std::string& path, wire::Json parent, wire::Json field) {
                            if (!any_glob_matches(refused, path)) return;
                            parents.emplace(parent.raw().data(), parent);
                            fields.insert(field.raw().data());
                            build.drop(path);
                          });
    for (const auto& [start, parent] : parents)
      splice.remove_if(parent, [&](wire::Json member) { return fields.contains(member.raw().data()); });
  });
}

Headers without_refused_headers(RequestBuild& build, Headers headers) {
  const config::Quirks& quirks = build.quirks();
  if (quirks.refused_headers.empty() && quirks.refused_betas.empty() && !quirks.allowed_betas &&
      quirks.renamed_betas.empty())
    return headers;
  Headers kept;
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const auto [name, value] = headers[i];
    if (removes(build, quirks.refused_headers, name)) continue;
    if (!is_beta_header(name)) {
      kept.add(name, value);
      continue;
    }
    std::vector<std::string> flags;
    for (const std::string_view flag : split_list(value)) {
      if (std::string fitted = fitted_beta(flag, name, build); !fitted.empty())
        flags.push_back(std::move(fitted));
    }
    if (!flags.empty())
      kept.add(name, std::ranges::equal(flags, split_list(value)) ? std::string(value) : join(flags, ","));
  }
  return kept;
}

}  // namespace sluice::dialect
