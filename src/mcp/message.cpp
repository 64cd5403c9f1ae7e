#include "sluice/mcp/message.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "sluice/wire/surrogates.hpp"

namespace sluice::mcp {
namespace {

// Indexing does not check strings. They are checked here, because a peer that cannot parse a message cannot
// report which request failed.
bool has_valid_escapes(std::string_view json) {
  const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
  for (auto at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    const std::string_view escape = json.substr(at + 1, 5);
    const bool is_simple = escape.find_first_of(R"("\/bfnrt)") == 0;
    const bool is_numbered =
        escape.size() == 5 && escape[0] == 'u' && std::ranges::all_of(escape.substr(1), is_hex);
    if (!is_simple && !is_numbered) return false;
  }
  return true;
}

}  // namespace

Result<Message, std::string> Message::read(Buffer text) {
  const std::span bytes(text.data(), text.size());
  wire::mend_surrogates(bytes);
  auto document = wire::JsonDocument::scan(text);
  if (!document) return describe(document.error());
  if (!has_valid_escapes(text.view())) return describe(wire::JsonError::malformed);
  // In valid JSON these can only be white space.
  std::ranges::replace_if(bytes, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return Message(std::move(text), std::move(*document));
}

}  // namespace sluice::mcp
