#pragma once

#include "../protocol.hpp"

// OpenAI's Responses.
namespace sluice::dialect::responses {

std::optional<std::string> index_request(Request& request);
wire::Rope splice(RequestBuild& build);
void decode(wire::Json root, ConversationBuilder& builder);
void encode(const Conversation& conversation, Draft& draft);
std::string path(const RequestBuild& build);
std::unique_ptr<Reader> make_reader(Operation operation, ContentSink* sink);
std::unique_ptr<Writer> make_writer(const WriterOptions& options);

// The smallest max_output_tokens that is accepted.
inline constexpr Tokens least_cap = 16;
// Marks the id of each translated item, so that it can be removed before it reaches a provider.
inline constexpr std::string_view own_id_tag = "_sluice";

// The value of `reasoning.effort`, if the model has one and there is something to set.
std::optional<std::string_view> thinking_effort(std::optional<config::Thinking> wanted, RequestBuild& build);

// The events that end a stream with an error, where no Writer is in use.
std::string failure_events(const Failure& failure);

}  // namespace sluice::dialect::responses
