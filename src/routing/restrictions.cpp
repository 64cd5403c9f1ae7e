#include "sluice/routing/restrictions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sluice/config/locations.hpp"
#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

using config::Restriction;

// In rising order, so that the least of several conditions is their conjunction.
enum class Truth : std::uint8_t { no, unknown, yes };

bool matches_caller(const Restriction::Match& match, const Caller& caller,
                    std::span<const std::string> teams) {
  const auto fits = [](const std::vector<std::string>& patterns, std::string_view value) {
    return patterns.empty() || (!value.empty() && any_glob_matches(patterns, value));
  };
  const bool is_in_team = match.team.empty() || std::ranges::any_of(teams, [&](const std::string& team) {
                            return fits(match.team, team);
                          });
  return is_in_team && fits(match.user, caller.user) && fits(match.key, caller.key) &&
         fits(match.workspace, caller.workspace);
}

Truth matches_repository(const Restriction::Match& match, std::span<const std::string> repositories) {
  if (match.repository.empty()) return Truth::yes;
  if (repositories.empty()) return Truth::unknown;
  const auto is_matched = [&](const std::string& one) {
    return config::is_repository_among(match.repository, one);
  };
  return std::ranges::any_of(repositories, is_matched) ? Truth::yes : Truth::no;
}

// An agent may work above a folder and still read from it, so the files that its tools name count too.
std::vector<std::string> paths_in(const Identity& identity, const dialect::Request& request) {
  constexpr std::size_t longest_path = 4096;
  std::vector<std::string> paths;
  paths.reserve(identity.directories.size());
  for (const std::string& directory : identity.directories)
    paths.push_back(config::normal_directory(directory));
  for (const dialect::TextPart& part : request.texts) {
    if (part.place == config::TextPlace::tool_path)
      paths.push_back(config::normal_directory(unescape({part.text.bytes.substr(0, longest_path)})));
  }
  return paths;
}

Truth matches_directory(const Restriction::Match& match, const Identity& identity,
                        std::span<const std::string> paths) {
  const auto is_matched = [&](const std::string& path) {
    return config::is_within_any(match.directory, path);
  };
  if (match.directory.empty() || std::ranges::any_of(paths, is_matched)) return Truth::yes;
  return identity.directories.empty() ? Truth::unknown : Truth::no;
}

bool applies(Truth truth, const Restriction& restriction) {
  return truth == Truth::yes ||
         (truth == Truth::unknown && restriction.when_unknown == Restriction::WhenUnknown::restrict);
}

// The conversations whose marks a request takes on, and those that it marks.
struct Family {
  std::vector<std::uint64_t> inherited;
  std::vector<std::uint64_t> marked;
};

// What a subagent reads goes back to its parent, so marks pass both ways. A conversation that no header names
// is known by its first message, with which another may begin too: so a first turn inherits nothing.
Family family_of(const Identity& identity, const dialect::Request& request) {
  const Caller& caller = identity.caller;
  std::vector<std::uint64_t> own{conversation_key(caller)};
  if (!caller.parent.empty()) own.push_back(conversation_key(caller.user, caller.parent));
  if (identity.named_its_conversation || !caller.parent.empty()) return {own, own};

  const auto is_models = [](const dialect::Piece& piece) {
    return piece.kind >= dialect::Piece::Kind::answer;
  };
  const bool continues = caller.task == "compaction" || caller.task == "summary" ||
                         std::ranges::any_of(request.pieces, is_models);
  Family family{.marked = {own.front(), opening_key(request, identity)}};
  if (continues) family.inherited = identity.directories.empty() ? family.marked : own;
  return family;
}

}  // namespace

Protection RestrictionDecision::as_recorded() const {
  std::vector<std::string> names;
  std::vector<std::string> secrets;
  std::ranges::transform(restrictions, std::back_inserter(names), &Restriction::name);
  std::ranges::transform(new_secrets, std::back_inserter(secrets), &dialect::FoundSecret::describe);
  return {join(names, "\n"), join(secrets, "\n"), fmt::format("{}", fmt::join(marks, "\n"))};
}

RestrictionDecision decide_restrictions(const config::Config& config, const Identity& identity,
                                        const dialect::Request& request, const IsMarked& is_marked) {
  RestrictionDecision decision;
  if (config.restrictions.empty() && !config.secret_detection) return decision;

  const Family family = family_of(identity, request);
  const auto has_mark = [&](std::span<const std::uint64_t> conversations, std::string_view subject) {
    return std::ranges::any_of(conversations, [&](auto one) { return is_marked(stable_hash(subject, one)); });
  };
  const auto add_marks = [&](std::span<const std::uint64_t> conversations, std::string_view subject) {
    for (const std::uint64_t one : conversations) decision.marks.push_back(stable_hash(subject, one));
  };

  std::vector<dialect::FoundSecret> secrets;
  if (config.secret_detection) secrets = dialect::find_secrets(request, *config.secret_detection);
  // Counting tokens leaves no row, so the report is left to the request that follows it.
  const bool reports = request.summary.endpoint.operation != dialect::Operation::count_tokens;
  for (const dialect::FoundSecret& secret : secrets) {
    // No restriction's name has a line break.
    const std::string subject = "secret\n" + secret.kind;
    const auto conversations = std::span(family.marked).first(identity.caller.parent.empty() ? 1 : 2);
    if (!reports || has_mark(conversations, subject)) continue;
    decision.new_secrets.push_back(secret);
    add_marks(conversations, subject);
  }

  const auto asks_for_paths = [](const Restriction& restriction) {
    return !restriction.match.directory.empty();
  };
  const std::vector<std::string> paths = std::ranges::any_of(config.restrictions, asks_for_paths)
                                             ? paths_in(identity, request)
                                             : std::vector<std::string>();
  for (const Restriction& restriction : config.restrictions) {
    const Restriction::Match& match = restriction.match;
    Truth truth = Truth::no;
    if (has_mark(family.inherited, restriction.name)) {
      truth = Truth::yes;
    } else if (matches_caller(match, identity.caller, identity.teams) &&
               (!match.secrets || !secrets.empty())) {
      truth = std::min(matches_repository(match, identity.repositories),
                       matches_directory(match, identity, paths));
    }
    if (applies(truth, restriction)) decision.restrictions.push_back(&restriction);
    if (truth == Truth::yes) add_marks(family.marked, restriction.name);
  }
  return decision;
}

Restrictions restrictions_of_row(const config::Config& config, const RequestRecord& request) {
  const Caller& caller = request.caller;
  const std::vector<std::string_view> recorded = split_list(request.protection.restrictions, '\n');
  std::vector<std::string> teams = teams_of(config, nullptr, caller.user);
  teams.push_back(caller.team);
  Restrictions restrictions;
  for (const Restriction& restriction : config.restrictions) {
    const Restriction::Match& match = restriction.match;
    const Truth in_repository =
        matches_repository(match, {&caller.repository, caller.repository.empty() ? 0U : 1U});
    const bool is_decided_by_row = match.directory.empty() && !match.secrets;
    if (is_decided_by_row ? matches_caller(match, caller, teams) && applies(in_repository, restriction)
                          : std::ranges::count(recorded, restriction.name) > 0)
      restrictions.push_back(&restriction);
  }
  return restrictions;
}

bool allows(const Restrictions& restrictions, const config::Provider& provider) {
  return std::ranges::all_of(restrictions, [&](const Restriction* restriction) {
    return any_glob_matches(restriction->providers, provider.name);
  });
}

Failure restricted(const Restrictions& restrictions, const config::Chain& chain) {
  std::vector<std::string> rules;
  for (const Restriction* restriction : restrictions) {
    rules.push_back(
        fmt::format(R"(the restriction "{}" allows {})", restriction->name,
                    restriction->providers.empty() ? "no provider" : "only " + join(restriction->providers)));
  }
  std::vector<std::string> models;
  for (const config::ModelPtr& model : config::deployments_of(chain))
    models.push_back(fmt::format("{} is at {}", model->name, model->provider->name));
  return {
      .code = ErrorCode::restricted,
      .message = fmt::format(
          "This request may not go to any model of its chain: {}, but {}. Ask for a model "
          "at an allowed provider. A restriction that an earlier turn met lasts until a new conversation.",
          join(rules, " and "), join(models)),
      .final = true};
}

}  // namespace sluice::routing
