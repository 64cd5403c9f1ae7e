#include "sluice/core/redact.hpp"

#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice {

void redact_secrets(std::string& text, std::span<const std::string> secrets) {
  // Anything shorter is a placeholder such as "none", and removing it would only garble messages.
  constexpr std::size_t shortest_secret = 6;
  for (const std::string& secret : secrets) {
    if (secret.size() < shortest_secret) continue;
    std::string in_json = escape(secret);
    replace_all(text, secret, "[redacted]");
    replace_all(text, in_json, "[redacted]");
    replace_all(in_json, "/", "\\/");
    replace_all(text, in_json, "[redacted]");
  }
}

}  // namespace sluice
