#pragma once

#include <span>
#include <string>

namespace sluice {

// Replaces each secret, also as JSON would spell it.
void redact_secrets(std::string& text, std::span<const std::string> secrets);

}  // namespace sluice
