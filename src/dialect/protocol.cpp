#include "protocol.hpp"

#include "chat/chat.hpp"
#include "gemini/gemini.hpp"
#include "messages/messages.hpp"
#include "responses/responses.hpp"

namespace sluice::dialect {

const Protocol& protocol_of(Dialect dialect) {
  static constexpr std::array<Protocol, dialect_names.size()> protocols{{
      {chat::index_request, chat::splice, chat::decode, chat::encode, chat::path, "authorization",
       chat::make_reader, chat::make_writer},
      {messages::index_request, messages::splice, messages::decode, messages::encode, messages::path,
       "x-api-key", messages::make_reader, messages::make_writer},
      {responses::index_request, responses::splice, responses::decode, responses::encode, responses::path,
       "authorization", responses::make_reader, responses::make_writer},
      {gemini::index_request, gemini::splice, gemini::decode, gemini::encode, gemini::path, "x-goog-api-key",
       gemini::make_reader, gemini::make_writer},
  }};
  return protocols.at(static_cast<std::size_t>(dialect));
}

std::unique_ptr<Reader> make_answer_reader(Dialect dialect, ContentSink& sink) {
  return protocol_of(dialect).make_reader(Operation::converse, &sink);
}

std::unique_ptr<Writer> make_writer(Dialect dialect, const WriterOptions& options) {
  return protocol_of(dialect).make_writer(options);
}

}  // namespace sluice::dialect
