#include "survey.hpp"

namespace sluice::dialect {

using config::TextPlace;
using wire::Json;

std::optional<TextPlace> place_of(Json role) {
  if (role.is("user")) return TextPlace::user;
  if (role.is("system") || role.is("developer")) return TextPlace::system;
  return std::nullopt;
}

void Survey::add_content(Json content, std::optional<TextPlace> place) {
  if (content.is_string()) add_part(content, place);
  for (const Json part : content) add_part(part, place);
}

void Survey::add_part(Json part, std::optional<TextPlace> place) {
  const Json text = part.is_string() ? part : part["text"];
  if (!text) {
    ++attachments_;
    return;
  }
  bytes_ += text.escaped().bytes.size();
  if (place) texts_->push_back({*place, text.escaped()});
}

Tokens Survey::estimate() const {
  // Providers charge for an image by its size on screen, not by its bytes.
  constexpr Tokens tokens_per_attachment = 1600;
  return estimate_tokens(bytes_) + attachments_ * tokens_per_attachment;
}

}  // namespace sluice::dialect
