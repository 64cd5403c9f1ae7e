#pragma once

#include "sluice/dialect/request.hpp"

namespace sluice::dialect {

// Where a message of this role counts as being, if agents are recognised by such messages.
std::optional<config::TextPlace> place_of(wire::Json role);

// Collects a request's texts and weighs its input.
class Survey {
 public:
  explicit Survey(Request& request) : texts_(&request.texts) {}

  // A string, or a list of texts and attachments. Its texts are collected only if they have a place.
  void add_content(wire::Json content, std::optional<config::TextPlace> place = std::nullopt);
  void add_part(wire::Json part, std::optional<config::TextPlace> place);
  void add_json(wire::Json value) { bytes_ += value.raw().size(); }

  Tokens estimate() const;

 private:
  std::vector<TextPart>* texts_;
  std::size_t bytes_ = 0;
  Tokens attachments_ = 0;
};

}  // namespace sluice::dialect
