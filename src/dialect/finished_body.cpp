#include "finished_body.hpp"

#include "sluice/wire/json_document.hpp"

namespace sluice::dialect {

void edit_finished_body(wire::Rope& body, const std::function<void(wire::Json, wire::Splice&)>& edit) {
  Buffer text;
  text.prepare(body.size());
  for (const std::string_view slice : body.slices()) text.append(slice);
  const auto document = wire::JsonDocument::scan(text);
  if (!document) return;
  wire::Splice splice(document->root());
  edit(document->root(), splice);
  if (splice.empty()) return;
  body = {};
  body = splice.apply().owning_copy();
}

}  // namespace sluice::dialect
