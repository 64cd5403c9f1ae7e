#pragma once

#include "sluice/dialect/exchange.hpp"
#include "sluice/dialect/writer.hpp"

// OpenAI's Chat Completions, with its two older relatives: completions and embeddings.
namespace sluice::dialect::chat {

// Finds the conversation and its texts, and estimates the input. Returns what is wrong, if anything.
std::optional<std::string> survey(Request& request);

std::string_view path_of(Operation operation);
wire::Rope splice(const Request& request, const Target& target, std::vector<std::string>& dropped);

std::unique_ptr<Reader> make_reader(Operation operation, ContentSink* sink);
std::unique_ptr<Writer> make_writer(WriterOptions options);

}  // namespace sluice::dialect::chat
