#pragma once

#include "sluice/dialect/request.hpp"

namespace sluice::dialect {

Piece::Kind kind_of_role(wire::Json role);

// Lists a request's pieces and texts, and weighs its input.
class RequestIndexer {
 public:
  explicit RequestIndexer(Request& request);

  // A string, or a list of texts and attachments.
  void add_content(wire::Json content, Piece::Kind kind);
  void add_part(wire::Json part, Piece::Kind kind);
  // Nothing, if it is absent.
  void add_json(wire::Json value, Piece::Kind kind) {
    if (value) add(kind, value.raw());
  }
  // For input that clients drop from later turns as a matter of course.
  void weigh(wire::Json value) { bytes_ += value.raw().size(); }

  Tokens estimate() const;

 private:
  void add(Piece::Kind kind, std::string_view bytes) {
    bytes_ += bytes.size();
    request_->pieces.emplace_back() = {kind, bytes};
  }

  Request* request_;
  std::size_t bytes_ = 0;
  Tokens attachments_ = 0;
};

bool is_blank(Escaped text);
// Claude Code's first system block, which differs on every request and which providers set aside.
bool is_billing_header(Escaped text);

}  // namespace sluice::dialect
