#pragma once

#include <string>
#include <string_view>

namespace sluice {

// The inside of a JSON string, as it is on the wire. A conversation's text travels in this form,
// so that it is never decoded only to be encoded again.
struct Escaped {
  std::string_view bytes;

  bool empty() const { return bytes.empty(); }
  bool operator==(const Escaped&) const = default;
};

void append_escaped(std::string& out, std::string_view text);
std::string escape(std::string_view text);

// `text` as a JSON string, quotes included.
std::string quote(std::string_view text);

// Whether each backslash in this JSON text begins an escape that JSON allows.
bool has_valid_escapes(std::string_view json);

// A malformed escape or half a surrogate pair becomes U+FFFD.
std::string unescape(Escaped text);

}  // namespace sluice
