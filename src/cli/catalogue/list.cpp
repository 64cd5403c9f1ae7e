#include <fmt/format.h>

#include <iostream>

#include "catalogue.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/text_table.hpp"

namespace sluice::cli {
namespace {

using config::ModelFacts;

// A preset's name stands for its id in the list.
bool is_wanted(const ModelFacts& facts, const std::string& pattern) {
  const std::size_t slash = std::min(pattern.find('/'), pattern.size());
  const config::Preset* preset =
      is_glob(pattern.substr(0, slash)) ? nullptr : config::find_preset(pattern.substr(0, slash));
  const std::string by_id = preset == nullptr ? pattern : preset->catalogue_id + pattern.substr(slash);
  return glob_matches(pattern, facts.model) || glob_matches(by_id, facts.provider) ||
         glob_matches(by_id, facts.provider + '/' + facts.model);
}

std::optional<Money> current_rate(const ModelFacts& facts, Money Rates::* rate) {
  return facts.price ? std::optional(facts.price->standard_at(WallClock::now()).rates.*rate) : std::nullopt;
}

std::string_view source_of(const ModelFacts& facts) {
  return facts.source == ModelFacts::Source::builtin ? "built-in" : "list";
}

JsonValue facts_json(const ModelFacts& facts) {
  return JsonValue::object({{"provider", facts.provider},
                            {"model", facts.model},
                            {"input", current_rate(facts, &Rates::input)},
                            {"cached_input", current_rate(facts, &Rates::cached_input)},
                            {"output", current_rate(facts, &Rates::output)},
                            {"context_window", facts.context_window},
                            {"max_output_tokens", facts.max_output_tokens},
                            {"tools", !facts.lacks.tools},
                            {"deprecated", facts.is_deprecated},
                            {"retired", facts.retired},
                            {"source", source_of(facts)}});
}

std::string note_on(const ModelFacts& facts) {
  std::vector<std::string> notes;
  if (facts.retired) notes.push_back("retired from " + format_day(*facts.retired));
  if (facts.is_deprecated && !facts.retired) notes.emplace_back("deprecated");
  if (facts.lacks.tools) notes.emplace_back("no tools");
  for (const Price::Change& change : facts.price ? facts.price->changes : std::vector<Price::Change>()) {
    if (change.from <= WallClock::now()) continue;
    notes.push_back(
        fmt::format("{} and {} from {}", change.card.rates.input.exact(), change.card.rates.output.exact(),
                    format_day(Day(std::chrono::floor<std::chrono::days>(change.from).time_since_epoch()))));
  }
  return join(notes, "; ");
}

void print_models(const std::vector<ModelFacts>& models) {
  constexpr auto right = TextTable::Align::right;
  TextTable table(std::cout, {{"provider"},
                              {"model"},
                              {"input", right},
                              {"output", right},
                              {"context_window", right},
                              {"source"},
                              {"note"}});
  for (const ModelFacts& facts : models) {
    const auto cell = [&](Money Rates::* rate) {
      const auto amount = current_rate(facts, rate);
      return amount ? amount->exact() : "unknown";
    };
    table.add({facts.provider, facts.model, cell(&Rates::input), cell(&Rates::output),
               facts.context_window ? with_thousands(*facts.context_window) : "unknown",
               std::string(source_of(facts)), note_on(facts)});
  }
  table.finish();
}

}  // namespace

void list_catalogue(const Common& common, const std::string& pattern, const std::string& format) {
  const config::Config config = load_config(common, Secrets::not_needed);
  auto list = config::read_stored_list(config.data_dir);
  if (!list) std::cerr << "warning: " << list.error().reason << '\n';
  const config::KnownModels known(list ? std::move(*list) : config::ModelList{});
  std::vector<ModelFacts> models = known.all();
  std::erase_if(models, [&](const ModelFacts& facts) { return !is_wanted(facts, pattern); });
  if (format == "json") {
    std::cout << JsonValue::object({{"rows", JsonValue::array(models, facts_json)}}).text() << '\n';
    return;
  }
  if (models.empty()) {
    std::cout << fmt::format("No provider or model matches {}. A * stands for any text.\n",
                             quote(printable(pattern, 80)));
  } else {
    print_models(models);
    std::cout << "\nPrices are in USD per million tokens, at the standard tier and peak hours.\n";
  }
  std::cout << fmt::format("The built-in models are of {}. {}\n", format_day(config::builtin_models_date()),
                           known.list().empty() ? "`sluice catalogue update` adds models.dev's list."
                                                : "The list is of " + format_day(known.list().as_of()) + '.');
}

}  // namespace sluice::cli
