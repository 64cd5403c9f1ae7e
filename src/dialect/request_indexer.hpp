#pragma once

#include "estimate/input_estimate.hpp"
#include "sluice/dialect/request.hpp"

namespace sluice::dialect {

Piece::Kind kind_of_role(wire::Json role);

// Lists a request's pieces and texts, and estimates its input tokens.
class RequestIndexer {
 public:
  explicit RequestIndexer(Request& request);

  // A string, or a list of texts and attachments. A result may be any object too.
  void add_content(wire::Json content, Piece::Kind kind);
  void add_part(wire::Json part, Piece::Kind kind);
  // Call it before the call's pieces are added.
  void note_call(wire::Json id, wire::Json name, wire::Json arguments);
  void add_result(wire::Json id, wire::Json content, bool is_error = false);
  // Does nothing if the value is absent.
  void add_json(wire::Json value, Piece::Kind kind) {
    if (value) add(kind, value.raw());
  }
  // Counts toward the estimate without adding a piece, for input that clients usually drop from later turns.
  void count_bytes(wire::Json value, ContextPart part) { count(part, value.raw()); }
  // Also looks for cache marks on them, and at the top of the request.
  void add_tools(wire::Json root);

  InputEstimate& estimate() { return estimate_; }

 private:
  std::size_t& weight_of(ContextPart part) { return request_->weights.at(static_cast<std::size_t>(part)); }
  void count(ContextPart part, std::string_view bytes) {
    const std::size_t before = estimate_.weight();
    estimate_.add_text(bytes);
    weight_of(part) += estimate_.weight() - before;
  }
  void add(Piece::Kind kind, std::string_view bytes) {
    using enum ContextPart;
    static constexpr std::array part_of_kind{tools, system, user, assistant, assistant, results};
    count(part_of_kind.at(static_cast<std::size_t>(kind)), bytes);
    request_->pieces.emplace_back() = {kind, bytes};
  }

  Request* request_;
  InputEstimate estimate_;
  std::size_t next_unanswered_ = 0;  // among the calls
};

bool is_blank(Escaped text);
// Claude Code's first system block. It differs on every request, and providers ignore it.
bool is_billing_header(Escaped text);

}  // namespace sluice::dialect
