#include "dialects.hpp"
#include "sluice/dialect/errors.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::fuzz {
namespace {

// Any of the three dialects reads this.
constexpr std::string_view question =
    R"({"model":"m","stream":true,"input":"Hi","contents":[],"messages":[{"role":"user","content":"Hi"}]})";

// Returns whether all its data were JSON.
bool convert(std::string_view stream, dialect::Converter& converter, std::string& out) {
  bool is_json = true;
  wire::SseFramer framer;
  framer.feed(stream);
  while (const auto event = framer.next()) {
    is_json = is_json && (event->data == "[DONE]" || nlohmann::json::accept(event->data));
    converter.on_event(*event, out);
    if (converter.progress().ended) break;
  }
  if (converter.is_complete()) {
    converter.on_complete(converter.progress().usage.value_or(Usage{}), out);
  } else {
    converter.on_broken({.code = ErrorCode::upstream_failed, .message = "It broke."}, out);
  }
  return is_json;
}

}  // namespace

void try_input(std::string_view input) {
  const std::size_t provider = take_choice(input, dialect_names.size());
  const auto client = static_cast<Dialect>(take_choice(input, client_dialects));
  const auto request = dialect::read_request({client}, Buffer(question), gemini_target);
  const auto outgoing = dialect::prepare(*request, {}, target_in(provider, 0));

  std::string out;
  bool is_json = nlohmann::json::accept(input);
  if (const auto whole = wire::JsonDocument::scan(input)) {
    std::ignore = dialect::read_error_response(400, {}, input, {}, nullptr);
    out = outgoing->converter->on_whole(whole->root()).value_or("");
  } else {
    is_json = convert(input, *outgoing->converter, out);
  }
  const Usage usage = outgoing->converter->progress().usage.value_or(Usage{});
  require(usage.input >= 0 && usage.output >= 0 && usage.cached >= 0, "no count is negative");

  wire::SseFramer framer;
  framer.feed(out);
  while (const auto event = is_json ? framer.next() : std::nullopt) {
    require(event->data == "[DONE]" || may_be_json(event->data),
            "JSON from a provider gives JSON for a client", event->raw);
  }
}

}  // namespace sluice::fuzz
