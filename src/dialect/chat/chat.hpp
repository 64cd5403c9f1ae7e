#pragma once

#include "../protocol.hpp"

// OpenAI's Chat Completions, with its two older relatives: completions and embeddings.
namespace sluice::dialect::chat {

std::optional<std::string> index_request(Request& request);
wire::Rope splice(RequestBuild& build);
void decode(wire::Json root, ConversationBuilder& builder);
void encode(const Conversation& conversation, Draft& draft);
std::string path(const RequestBuild& build);
std::unique_ptr<Reader> make_reader(Operation operation, ContentSink* sink);
std::unique_ptr<Writer> make_writer(const WriterOptions& options);

// What follows is shared by the splice and the encoder.

std::string_view cap_field(const RequestBuild& build);
// The member that sets how hard the model thinks, if it has one and there is something to set.
std::optional<config::Param> thinking_control(std::optional<config::Thinking> wanted, bool has_tools,
                                              RequestBuild& build);
// The member that returns `state` to its issuer on an assistant message.
std::optional<config::Param> reasoning_member(const ReasoningState& state, const config::Quirks& quirks);
// The `extra_content` that carries a thought signature on the first call of a message.
std::optional<std::string> call_signature(const Provenance& provenance, const config::Quirks& quirks);

}  // namespace sluice::dialect::chat
