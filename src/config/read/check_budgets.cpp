#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "readers.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// The largest output cap that a common agent sends on every call (Claude Code).
constexpr Tokens largest_usual_cap = 128'000;
// The concurrency to assume where none is configured: an agent and a few subagents.
constexpr std::int64_t usual_concurrency = 4;

// A model that some request can reach, and the route's output cap that would apply to it.
struct Destination {
  ModelPtr model;
  std::optional<Tokens> cap;
};
using Reach = std::vector<Destination>;

class BudgetCheck {
 public:
  explicit BudgetCheck(Config& config) : config_(config), named_(config.catalogue.models()) {
    for (const auto& provider : config.catalogue.providers()) {
      if (!provider->unlisted) continue;
      named_.push_back(std::make_shared<Model>(Model{.name = join(provider->unlisted->patterns),
                                                     .provider = provider,
                                                     .price = provider->unlisted->price,
                                                     .listed = false}));
    }
    everywhere_ = reach_of_names({});
  }

  const Reach& everywhere() const { return everywhere_; }

  // The models that a request for one of these names can reach. No names means any name.
  Reach reach_of_names(const std::vector<std::string>& names) const {
    Reach reach;
    bool all_routed = false;
    for (const Route& route : config_.routes) {
      if (overlap(names, route.match.model))
        std::ranges::move(reach_of(route, names), std::back_inserter(reach));
      const Route::Match& match = route.match;
      all_routed |= (match.model.empty() || match.model == std::vector<std::string>{"*"}) &&
                    match.persona.empty() && match.task.empty() && match.workspace.empty() &&
                    match.user.empty() && match.headers.empty();
    }
    for (const ModelPtr& model : named_) {
      if (!all_routed && is_among(names, *model)) add_with_fallback(model, std::nullopt, reach);
    }
    return reach;
  }

  Reach reach_of(const Route& route, const std::vector<std::string>& names = {}) const {
    Reach reach;
    for (const ModelPtr& model : route.chain) reach.push_back({model, route.max_output_tokens});
    for (const ModelPtr& model : named_) {
      if (route.chain.empty() && is_among(route.match.model, *model) && is_among(names, *model)) {
        add_with_fallback(model, route.max_output_tokens, reach);
      }
    }
    for (const ModelPtr& model : route.allowance.over_budget)
      reach.push_back({model, route.max_output_tokens});
    return reach;
  }

  template <class Predicate>
  Reach models_where(Predicate wanted) const {
    Reach reach;
    std::ranges::copy_if(everywhere_, std::back_inserter(reach),
                         [&](const auto& d) { return wanted(*d.model); });
    // X-Failover-Chain can name a model that no route leads to.
    for (const ModelPtr& model : named_) {
      if (wanted(*model) && !model->price) reach.push_back({model, std::nullopt});
    }
    return reach;
  }

  void check(const Node& node, const Allowance& allowance, Reach reach) {
    const Limits& limits = allowance.limits;
    if (!limits.has_budget()) {
      if (!allowance.over_budget.empty())
        config_.warnings.push_back(node.path() + ": over_budget has no budget to follow");
      return;
    }
    warn_if_small(node, limits, reach);
    if (!limits.has_money_budget()) return;
    for (const ModelPtr& model : allowance.over_budget) reach.push_back({model, std::nullopt});
    for (const auto& [model, cap] : reach) {
      if (model->price) continue;
      const std::string setting = model->listed
                                      ? fmt::format("models.{}.price", model->name)
                                      : fmt::format("providers.{}.unlisted.price", model->provider->name);
      node.error(fmt::format(
          "this budget can reach \"{}\", which has no price; set {} ({{input: 0, output: 0}} if it is free)",
          model->name, setting));
    }
  }

 private:
  bool is_among(const std::vector<std::string>& names, const Model& model) const {
    return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             if (is_glob(name)) return glob_matches(name, model.name) || !model.listed;
             if (std::ranges::count(config_.route_models, name) > 0) return false;
             const auto found = config_.catalogue.find(name);
             return found && (model.listed ? found.get() == &model
                                           : !found->listed && found->provider == model.provider);
           });
  }

  bool overlap(const std::vector<std::string>& names, const std::vector<std::string>& patterns) const {
    return names.empty() || patterns.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             const auto model = config_.catalogue.find(name);
             return is_glob(name) || any_glob_matches(patterns, name) ||
                    (model && any_glob_matches(patterns, model->name));
           });
  }

  void add_with_fallback(const ModelPtr& model, std::optional<Tokens> cap, Reach& reach) const {
    reach.push_back({model, cap});
    for (const auto& name : model->fallback) {
      if (auto fallback = config_.catalogue.find(name)) reach.push_back({std::move(fallback), cap});
    }
  }

  void warn_if_small(const Node& node, const Limits& limits, const Reach& reach) {
    const std::int64_t calls = limits.concurrency.value_or(usual_concurrency);
    for (const auto& [model, route_cap] : reach) {
      const Tokens cap = std::min({largest_usual_cap, route_cap.value_or(most_tokens),
                                   model->max_output_tokens.value_or(most_tokens)});
      const Money worst = model->price ? cost_of({.output = cap * calls}, model->price->rates) : Money();
      const bool short_of_money =
          worst > limits.daily_usd.value_or(worst) || worst > limits.monthly_usd.value_or(worst);
      if (!short_of_money && cap * calls <= limits.daily_tokens.value_or(cap * calls)) continue;
      config_.warnings.push_back(
          fmt::format("{}: this budget is small beside what {} calls at once to {} reserve ({} for {} output "
                      "tokens each), so requests may wait or be refused early; set max_output_tokens on "
                      "their route",
                      node.path(), calls, model->name,
                      short_of_money ? worst.display() : fmt::format("{} tokens", cap * calls), cap));
      return;
    }
  }

  Config& config_;
  Chain named_;  // every listed model, and one for each provider's `unlisted`
  Reach everywhere_;
};

// The owner's `limits` node, at which an error is reported.
Node limits_of(const Node& owner) {
  for (const Node& entry : owner.entries()) {
    if (entry.key() == "limits") return entry;
  }
  return owner;
}

}  // namespace

void check_budgets(Section& root, Config& config) {
  BudgetCheck budgets(config);
  const auto each = [](const std::vector<Node>& nodes, const auto& values, const auto& check) {
    for (std::size_t i = 0; i < std::min(nodes.size(), values.size()); ++i)
      check(limits_of(nodes[i]), values[i]);
  };
  each(root["providers"].entries(), config.catalogue.providers(),
       [&](const Node& node, const auto& provider) {
         budgets.check(node, {provider->limits},
                       budgets.models_where([&](const Model& m) { return m.provider == provider; }));
       });
  each(root["models"].entries(), config.catalogue.models(), [&](const Node& node, const ModelPtr& model) {
    budgets.check(node, {model->limits},
                  budgets.models_where([&](const Model& m) { return &m == model.get(); }));
  });
  each(root["routes"].items(), config.routes, [&](const Node& node, const Route& route) {
    budgets.check(node, route.allowance, budgets.reach_of(route));
  });
  each(root["keys"].items(), config.keys, [&](const Node& node, const Key& key) {
    budgets.check(node, key.allowance, budgets.reach_of_names(key.models));
  });
  for (const auto& [key, allowances] :
       {std::pair{"workspaces", &config.workspaces}, {"users", &config.users}}) {
    for (const Node& entry : root[key].entries()) {
      const Allowance* allowance = allowances->find(entry.key());
      if (allowance != nullptr) budgets.check(limits_of(entry), *allowance, budgets.everywhere());
    }
  }
}

}  // namespace sluice::config
