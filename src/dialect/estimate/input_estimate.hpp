#pragma once

#include "sluice/dialect/request.hpp"

namespace sluice::dialect {

// Adds up what a request's input is likely to cost in tokens, without a tokenizer.
class InputEstimate {
 public:
  // Text or JSON, as it is in the request.
  void add_text(std::string_view bytes);
  // A part of a message that is not plain text, in any dialect.
  void add_attachment(wire::Json part);
  // Input that the request only refers to, so that its size is not known.
  void add_unseen() { ++unseen_; }
  // For anything that may have a cache_control.
  void note_cache_mark(wire::Json holder) { has_long_cache_mark_ |= holder["cache_control"]["ttl"].is("1h"); }
  // OpenAI takes one lifetime for the whole request.
  void note_cache_options(wire::Json root) {
    has_long_cache_mark_ |= root["prompt_cache_options"]["ttl"].escaped().bytes.ends_with('h');
  }

  // All that was added so far, in bytes of plain English.
  std::size_t weight() const {
    return bytes_ + non_ascii_bytes_ + bytes_per_token * static_cast<std::size_t>(attachment_tokens_);
  }
  void write_to(RequestSummary& summary) const;

 private:
  void add_encoded(std::string_view media_type, Escaped base64);
  void add_url(Escaped url, bool is_image);

  std::size_t bytes_ = 0;
  std::size_t non_ascii_bytes_ = 0;
  Tokens attachment_tokens_ = 0;
  std::int64_t unseen_ = 0;
  bool has_long_cache_mark_ = false;
};

}  // namespace sluice::dialect
