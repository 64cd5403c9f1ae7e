#include "sluice/config/model_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sluice/core/enum_named.hpp"
#include "sluice/core/text.hpp"

// The file's first line is the heading, the format's version, the date and a checksum of the rest. Each other
// line is a provider, a model and its facts, with tabs between:
//
//   window=922000  output=128000  price=5,0.5,6.25,30  above=272000,10,1,12.5,45  tier=fast,2  effort=low
//   lacks=images
//
// The four rates are for input, cache reads, cache writes and output. A fact that is not known is skipped.
namespace sluice::config {
namespace {

constexpr std::string_view heading = "sluice-catalogue";
constexpr std::string_view format_version = "1";

constexpr std::array lack_names{std::pair{"tools", &Lacks::tools},
                                std::pair{"images", &Lacks::images},
                                std::pair{"documents", &Lacks::documents},
                                std::pair{"reasoning", &Lacks::reasoning},
                                std::pair{"temperature", &Lacks::temperature},
                                std::pair{"json_schema", &Lacks::json_schema}};

std::string encode_rates(const Rates& rates) {
  return fmt::format("{},{},{},{}", rates.input.exact(), rates.cached_input.exact(),
                     rates.cache_write.exact(), rates.output.exact());
}

std::string encode(const ModelFacts& facts) {
  std::string line = facts.provider + '\t' + facts.model + '\t';
  const auto add = [&](std::string_view name, const auto& value) {
    line += fmt::format("{}={}\t", name, value);
  };
  if (facts.context_window) add("window", *facts.context_window);
  if (facts.max_output_tokens) add("output", *facts.max_output_tokens);
  if (const auto& price = facts.price) {
    add("price", encode_rates(price->card.rates));
    for (const auto& step : price->card.long_context)
      add("above", fmt::format("{},{}", step.above, encode_rates(step.rates)));
    for (const auto& [tier, factor] : price->terms.tiers) add("tier", tier + ',' + factor.exact());
  }
  for (const Thinking effort : facts.efforts)
    add("effort", thinking_names.at(static_cast<std::size_t>(effort)));
  for (const auto& [name, field] : lack_names) {
    if (facts.lacks.*field) add("lacks", name);
  }
  if (facts.updated) add("updated", format_day(*facts.updated));
  if (facts.is_deprecated) add("status", "deprecated");
  return line;
}

Rates decode_rates(std::span<const std::string_view> parts) {
  const auto rate = [&](std::size_t at) { return Money::parse(parts[at]).value_or(Money()); };
  return {rate(0), rate(1), rate(2), rate(2), rate(3)};
}

void decode_fact(std::string_view name, std::string_view value, ModelFacts& facts) {
  const std::vector<std::string_view> parts = split_list(value);
  if (name == "window") facts.context_window = parse_integer(value);
  if (name == "output") facts.max_output_tokens = parse_integer(value);
  if (name == "price" && parts.size() == 4) facts.price = Price{.card = {decode_rates(parts)}};
  if (name == "above" && parts.size() == 5 && facts.price) {
    facts.price->card.long_context.push_back(
        {parse_integer(parts[0]).value_or(most_tokens), decode_rates(std::span(parts).subspan(1))});
  }
  if (name == "tier" && parts.size() == 2 && facts.price)
    facts.price->terms.tiers.emplace(parts[0], Factor::parse(parts[1]).value_or(Factor()));
  if (const auto effort = enum_named<Thinking>(value, thinking_names); name == "effort" && effort)
    facts.efforts.push_back(*effort);
  for (const auto& [lack, field] : lack_names) facts.lacks.*field |= name == "lacks" && value == lack;
  if (name == "updated") facts.updated = parse_day(value);
  facts.is_deprecated |= name == "status";
}

ModelFacts decode(std::string_view line) {
  const std::vector<std::string_view> fields = split_list(line, '\t');
  ModelFacts facts{.source = ModelFacts::Source::list};
  if (fields.size() < 2) return facts;
  facts.provider = fields[0];
  facts.model = fields[1];
  for (const std::string_view field : std::span(fields).subspan(2)) {
    const std::size_t equals = field.find('=');
    decode_fact(field.substr(0, equals), field.substr(equals + 1), facts);
  }
  return facts;
}

}  // namespace

ModelList::ModelList(std::vector<ModelFacts> models, Day as_of) : as_of_(as_of) {
  const auto key_of = [](const ModelFacts& facts) { return std::tie(facts.provider, facts.model); };
  std::ranges::sort(models, {}, key_of);
  models.erase(std::ranges::unique(models, {}, key_of).begin(), models.end());
  for (const ModelFacts& facts : models) append(encode(facts));
  hash_ = stable_hash(text());
}

Result<ModelList, ListError> ModelList::parse(std::string_view text, const ProviderIds* only) {
  const std::size_t body_at = std::min(text.find('\n'), text.size() - 1) + 1;
  const auto head = split_list(text.substr(0, body_at), '\t');
  const std::string_view body = text.substr(body_at);
  if (head.size() > 1 && head[0] == heading && head[1] != format_version)
    return ListError{"it is from a newer version of Sluice"};
  const auto as_of = head.size() == 4 && head[0] == heading ? parse_day(head[2]) : std::nullopt;
  if (!as_of || head[3] != std::to_string(stable_hash(body))) return ListError{"it is damaged or was edited"};

  ModelList list;
  list.as_of_ = *as_of;
  list.hash_ = stable_hash(text);
  for (std::size_t at = 0; at < body.size();) {
    const std::string_view line = body.substr(at, body.find('\n', at) - at);
    if (only == nullptr || only->contains(line.substr(0, line.find('\t')))) list.append(line);
    at += line.size() + 1;
  }
  list.lines_.shrink_to_fit();
  return list;
}

std::string ModelList::text() const {
  return fmt::format("{}\t{}\t{}\t{}\n{}", heading, format_version, format_day(as_of_), stable_hash(lines_),
                     lines_);
}

std::optional<ModelFacts> ModelList::find(std::string_view provider, std::string_view model) const {
  const std::string key = fmt::format("{}\t{}\t", provider, model);
  const auto found = std::ranges::lower_bound(starts_, std::string_view(key), {},
                                              [this](std::uint32_t start) { return line_at(start); });
  if (found == starts_.end() || !line_at(*found).starts_with(key)) return std::nullopt;
  return decode(line_at(*found));
}

std::vector<ModelFacts> ModelList::all() const {
  std::vector<ModelFacts> models;
  models.reserve(starts_.size());
  for (const std::uint32_t start : starts_) models.push_back(decode(line_at(start)));
  return models;
}

void ModelList::append(std::string_view line) {
  starts_.push_back(static_cast<std::uint32_t>(lines_.size()));
  lines_.append(line).push_back('\n');
}

std::string_view ModelList::line_at(std::uint32_t start) const {
  return std::string_view(lines_).substr(start, lines_.find('\n', start) - start);
}

}  // namespace sluice::config
