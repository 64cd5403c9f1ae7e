#include "sluice/mcp/message.hpp"

#include <algorithm>
#include <span>

#include "sluice/core/escape.hpp"
#include "sluice/wire/surrogates.hpp"

namespace sluice::mcp {

Result<Message, std::string> Message::read(Buffer text) {
  const std::span bytes(text.data(), text.size());
  wire::mend_surrogates(bytes);
  auto document = wire::JsonDocument::scan(text);
  if (!document) return describe(document.error());
  // Indexing does not check escapes, and a peer that cannot parse a message cannot say which request failed.
  if (!has_valid_escapes(text.view())) return describe(wire::JsonError::malformed);
  // In valid JSON these can only be white space.
  std::ranges::replace_if(bytes, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return Message(std::move(text), std::move(*document));
}

}  // namespace sluice::mcp
