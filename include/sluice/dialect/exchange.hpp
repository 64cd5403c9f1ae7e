#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/dialect/reader.hpp"
#include "sluice/dialect/reasoning_memory.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/wire/rope.hpp"

namespace sluice::dialect {

// Where one attempt goes, and what its route wants of it.
struct Target {
  const config::Model& model;
  const config::Route* route = nullptr;
  std::string_view key;  // the provider's; empty if it takes none
  std::string_view user;
  std::string_view conversation;
  std::string_view client_target;     // the path and query that the client asked for
  ReasoningMemory* memory = nullptr;  // outlives the attempt; with none, nothing is kept or restored
  WallTime now;
  std::optional<bool> cache_marks = false;  // whether to add them; unset: if the model is known to take them
};

// The lowest of the client's, the route's and the model's caps. If only the model has one there
// is none, unless the provider's dialect demands a cap.
std::optional<Tokens> output_cap(const RequestSummary& request, const config::Route* route,
                                 const config::Model& model);

// The client's own dialect where the model speaks it, else the model's first. None if the model cannot
// serve this endpoint.
std::optional<Dialect> provider_dialect(Endpoint endpoint, const config::Model& model);

// Turns one provider's answer into what the client gets. It does not refer to the request's body.
class Converter {
 public:
  Converter() = default;
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  virtual ~Converter() = default;

  virtual const Progress& progress() const = 0;

  // Each of these appends whole events to `out`.
  virtual EventKind on_event(const wire::SseEvent& event, std::string& out) = 0;
  // The stream is over and is_complete(). `usage` is the provider's, or else an estimate.
  virtual void on_complete(const Usage& usage, std::string& out) = 0;
  // The stream is over without being complete. Adds nothing if the client has had the provider's error.
  virtual void on_broken(const Failure& failure, std::string& out) = 0;

  // A whole JSON answer. Returns the client's body, which is events if it asked for a stream, or nothing
  // where the provider's own body serves. If this was no answer, progress() has a fault.
  virtual std::optional<std::string> on_whole(wire::Json answer) = 0;

  // Some servers end plain text with the end marker alone. Calls need a finish to be known whole.
  bool is_complete() const {
    const Progress& seen = progress();
    return !seen.error && (seen.finish || (seen.ended && seen.has_output && !seen.has_calls));
  }
};

// One attempt's request, and the means to read its answer.
struct Outgoing {
  Dialect dialect = Dialect::openai;
  std::string target;                // path and query
  Headers headers;                   // all but Host and the framing
  wire::Rope body;                   // refers to the request's body
  std::vector<std::string> dropped;  // names of what the model could not be given
  std::unique_ptr<Converter> converter;
};

// Fails with ProviderErrorKind::unsupported, its `cause` a sentence for the client.
Result<Outgoing, ProviderError> prepare(const Request& request, const Headers& client_headers,
                                        const Target& target);

// Adds the provider's response headers that a client of the same dialect may act on.
void copy_response_headers(const Headers& from_provider, Headers& to_client);

}  // namespace sluice::dialect
