#include "message_reader.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cstring>
#include <limits>

namespace sluice::net {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;

class MessageReader::Parser {
 public:
  Parser() = default;
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  virtual ~Parser() = default;

  virtual void restart() = 0;
  // Returns how much it consumed. Body bytes, freed of chunk framing, are moved to the input's start.
  virtual std::size_t put(std::span<char> input, std::size_t& body_size, BeastError& error) = 0;
  virtual bool has_head() const = 0;
  virtual bool is_done() const = 0;
  // True if the end of the connection is also a proper end of the message.
  virtual bool end_at_close() = 0;
};

namespace {

// Small, since whatever comes with a head is copied twice on its way to the body.
constexpr std::size_t head_read_size = std::size_t{4} << 10;
constexpr std::size_t body_read_size = std::size_t{64} << 10;

template <bool IsRequest>
class BeastParser final : public http::basic_parser<IsRequest> {
 public:
  explicit BeastParser(MessageHead& head) : head_(head) {
    this->header_limit(MessageReader::largest_head);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  std::size_t parse(std::span<char> input, std::size_t& body_size, BeastError& error) {
    body_end_ = input.data();
    this->eager(this->is_header_done());
    const std::size_t used = this->put(boost::asio::const_buffer(input.data(), input.size()), error);
    body_size = static_cast<std::size_t>(body_end_ - input.data());
    return used;
  }

 private:
  using View = boost::beast::string_view;

  void on_request_impl(http::verb /*verb*/, View method, View target, int version,
                       BeastError& /*error*/) override {
    head_.method.assign(method.data(), method.size());
    head_.target.assign(target.data(), target.size());
    head_.http_1_0 = version < 11;
  }
  void on_response_impl(int status, View /*reason*/, int /*version*/, BeastError& /*error*/) override {
    head_.status = status;
  }
  void on_field_impl(http::field /*field*/, View name, View value, BeastError& /*error*/) override {
    if (!in_trailer_) head_.headers.add({name.data(), name.size()}, {value.data(), value.size()});
  }
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(http::field /*field*/, View /*name*/, View /*value*/,
                             BeastError& /*error*/) override {}
#endif
  void on_header_impl(BeastError& /*error*/) override {
    in_trailer_ = true;
    if (const auto length = this->content_length()) head_.content_length = *length;
    head_.chunked = this->chunked();
    head_.keep_alive = this->keep_alive();
  }
  std::size_t on_body_impl(View bytes, BeastError& /*error*/) override {
    if (bytes.data() != body_end_) std::memmove(body_end_, bytes.data(), bytes.size());
    body_end_ += bytes.size();
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, View bytes, BeastError& error) override {
    return on_body_impl(bytes, error);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, BeastError& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, View /*extensions*/, BeastError& /*error*/) override {}
  void on_finish_impl(BeastError& /*error*/) override {}

  MessageHead& head_;
  char* body_end_ = nullptr;
  bool in_trailer_ = false;
};

// Beast's parser handles only one message, so this makes a new one for each.
template <bool IsRequest>
class ParserFor final : public MessageReader::Parser {
 public:
  explicit ParserFor(MessageHead& head) : head_(head), parser_(std::in_place, head) {}

  void restart() override { parser_.emplace(head_); }
  std::size_t put(std::span<char> input, std::size_t& body_size, BeastError& error) override {
    return parser_->parse(input, body_size, error);
  }
  bool has_head() const override { return parser_->is_header_done(); }
  bool is_done() const override { return parser_->is_done(); }
  bool end_at_close() override {
    BeastError error;
    parser_->put_eof(error);
    return !error;
  }

 private:
  MessageHead& head_;
  std::optional<BeastParser<IsRequest>> parser_;
};

}  // namespace

MessageReader::MessageReader(Kind kind, Socket& socket, Loop& loop) : socket_(socket), loop_(loop) {
  if (kind == Kind::request) {
    parser_ = std::make_unique<ParserFor<true>>(head_);
  } else {
    parser_ = std::make_unique<ParserFor<false>>(head_);
  }
}

MessageReader::~MessageReader() = default;

void MessageReader::start_message() {
  head_ = {};
  head_bytes_ = 0;
  needs_more_ = false;
  parser_->restart();
}

bool MessageReader::is_done() const {
  return parser_->is_done();
}

IoStatus MessageReader::read_head() {
  while (!parser_->has_head()) {
    std::span<char> input;
    if (const IoStatus status = next_input(input, head_read_size); status != IoStatus::ok) return status;
    // Some clients end a body with a line break that its length does not count.
    while (head_bytes_ == 0 && !input.empty() && (input[0] == '\r' || input[0] == '\n'))
      input = input.subspan(1);
    BeastError error;
    std::size_t no_body = 0;
    const std::size_t used = input.empty() ? 0 : parser_->put(input, no_body, error);
    head_bytes_ += used;
    keep(input.subspan(used), !parser_->has_head());
    if (error == http::error::header_limit ||
        head_bytes_ + (needs_more_ ? unparsed_.size() : 0) > largest_head) {
      return malformed("the headers exceed 64 KiB");
    }
    if (error && error != http::error::need_more) return malformed(error.message());
  }
  return IoStatus::ok;
}

MessageReader::Piece MessageReader::read_body() {
  while (!parser_->is_done()) {
    std::span<char> input;
    const IoStatus status = next_input(input, body_read_size);
    if (status == IoStatus::closed && parser_->end_at_close()) break;
    if (status != IoStatus::ok) return {status};
    BeastError error;
    std::size_t body_size = 0;
    const std::size_t used = parser_->put(input, body_size, error);
    const bool broken = error && error != http::error::need_more;
    keep(input.subspan(used), !parser_->is_done() && !broken);
    // Return the bytes that came before a parse error first. The next call reports the error.
    if (body_size > 0) return {IoStatus::ok, {input.data(), body_size}};
    if (broken) return {malformed(error.message())};
  }
  return {};
}

Io MessageReader::read_raw(std::span<char> space) {
  if (unparsed_.empty()) return socket_.read(space);
  const std::size_t count = unparsed_.copy(space.data(), space.size());
  unparsed_.erase(0, count);
  if (unparsed_.empty()) unparsed_.shrink_to_fit();
  return {IoStatus::ok, count};
}

IoStatus MessageReader::read_ahead() {
  while (unparsed_.size() < largest_head) {
    const auto space = loop_.scratch().last(head_read_size);  // past any piece that is still in use
    const Io io = socket_.read(space);
    if (io.status != IoStatus::ok) return io.status;
    unparsed_.append(space.data(), io.bytes);
  }
  return IoStatus::ok;
}

IoStatus MessageReader::next_input(std::span<char>& input, std::size_t most) {
  const std::span<char> scratch = loop_.scratch();
  std::size_t size = unparsed_.size();
  if (size == 0 || needs_more_) {
    if (size > largest_head) return malformed("a line exceeds 64 KiB");
    const Io io = socket_.read(scratch.subspan(size, most));
    if (io.status != IoStatus::ok) return io.status;
    size += io.bytes;
  }
  unparsed_.copy(scratch.data(), unparsed_.size());
  input = scratch.first(size);
  return IoStatus::ok;
}

void MessageReader::keep(std::span<char> rest, bool needs_more) {
  unparsed_.assign(rest.data(), rest.size());
  if (rest.empty()) unparsed_.shrink_to_fit();
  needs_more_ = needs_more;
}

IoStatus MessageReader::malformed(std::string problem) {
  problem_ = std::move(problem);
  return IoStatus::failed;
}

std::string_view reason_phrase(int status) {
  const auto phrase = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)));
  return phrase.starts_with('<') ? "Error" : std::string_view(phrase.data(), phrase.size());
}

}  // namespace sluice::net
