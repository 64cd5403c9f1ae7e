#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sluice/routing/plan.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::routing {

struct OfferedModel {
  std::string name;
  std::optional<Tokens> context_window;
  std::optional<Tokens> max_output_tokens;
  std::string upstream_name;  // empty unless a client can ask for the model by this name too
  std::optional<Money> output_price;
  bool takes_images = false;
};

// What a gateway offers to one key: all that an agent's settings are made from, but for the address.
struct Offer {
  std::vector<OfferedModel> models;  // never empty; the one to start with is first
  std::string planning_model;        // where that one sends such work, if to another model than the usual
  std::string light_model;
  bool has_tools = false;

  const OfferedModel& model() const { return models.front(); }
};

// `first` is the model to start with; if it is empty, that is the first one listed.
Result<Offer> offer_to(const config::Config& config, const config::Key* key, std::string_view first);

// The body of GET /v1/offer.
std::string write_offer(const Offer& offer);
std::optional<Offer> read_offer(wire::Json json);

}  // namespace sluice::routing
