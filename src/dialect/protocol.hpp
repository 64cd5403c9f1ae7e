#pragma once

#include "request_build.hpp"
#include "sluice/dialect/writer.hpp"

namespace sluice::dialect {

class ConversationBuilder;
class Draft;
struct Conversation;

// The functions that implement one dialect.
struct Protocol {
  // Finds the conversation and its texts, and estimates the input. Returns what is wrong, if anything.
  std::optional<std::string> (*index_request)(Request&);
  wire::Rope (*splice)(RequestBuild&);
  void (*decode)(wire::Json root, ConversationBuilder&);

  void (*encode)(const Conversation&, Draft&);
  std::string (*path)(const RequestBuild&);
  std::string_view key_header;
  std::unique_ptr<Reader> (*make_reader)(Operation, ContentSink*);
  std::unique_ptr<Writer> (*make_writer)(const WriterOptions&);
};

const Protocol& protocol_of(Dialect dialect);

}  // namespace sluice::dialect
