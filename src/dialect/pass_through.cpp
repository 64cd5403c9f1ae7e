#include "pass_through.hpp"

#include "answer_edits.hpp"
#include "protocol.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect {
namespace {

class PassThrough final : public Converter {
 public:
  explicit PassThrough(const RequestBuild& build)
      : endpoint_(build.request.summary.endpoint),
        options_{.model = build.target.model.name,
                 .stream = build.request.summary.stream,
                 .wants_usage = build.request.summary.wants_usage},
        issuer_(build.reasoning_restore.issuer()),
        reader_(protocol_of(endpoint_.dialect).make_reader(endpoint_.operation, nullptr)) {
    reader_->set_wordings(build.target.model.wordings);
    reader_->expect_cumulative_arguments(build.quirks().cumulative_arguments);
  }

  const Progress& progress() const override { return reader_->progress(); }

  EventKind on_event(const wire::SseEvent& event, std::string& out) override {
    AnswerEdits edits;
    const EventKind kind = reader_->read_event(event, is_edited() ? &edits : nullptr);
    // A client may start its next turn as soon as it sees the finish.
    if (progress().finish) keep_trace();
    const bool unasked_usage = kind == EventKind::usage_only && !options_.wants_usage;
    const bool premature_end = progress().ended && !is_complete() && !has_sent_error();
    // A client would take a finish reason that reports a failure for a clean end.
    const bool hides_failure = progress().error && !has_sent_error();
    // A comment or a bare error would stall or end Google's SDKs without a sign.
    const bool is_unreadable = endpoint_.dialect == Dialect::gemini && !event.has_data;
    if (unasked_usage || premature_end || hides_failure || is_unreadable) return kind;
    if (edits.empty()) {
      out += event.raw;
    } else {
      edits.append_event(event, out);
    }
    return kind;
  }

  void on_complete(const Usage& /*usage*/, std::string& out) override {
    keep_trace();
    // Anthropic's SDK returns no message without a message_stop.
    if (endpoint_.dialect == Dialect::anthropic && !progress().ended) {
      out += "event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n";
    }
  }

  void on_broken(const Failure& failure, std::string& out) override {
    keep_trace();
    // Codex ignores an error event until a response.failed follows it.
    const bool told = has_sent_error() && (endpoint_.dialect != Dialect::responses || progress().ended);
    if (!told) out += error_event(endpoint_.dialect, failure);
  }

  std::optional<std::string> on_whole(wire::Json answer) override {
    if (!options_.stream) {
      AnswerEdits edits;
      reader_->read_whole(answer, is_edited() ? &edits : nullptr);
      keep_trace();
      return edits.empty() ? std::nullopt : std::optional(edits.edited_json());
    }
    // The provider ignored "stream".
    const auto writer = make_writer(endpoint_.dialect, options_);
    auto wordings = reader_->wordings();
    reader_ = protocol_of(endpoint_.dialect).make_reader(endpoint_.operation, writer.get());
    reader_->set_wordings(std::move(wordings));
    reader_->read_whole(answer);
    keep_trace();
    std::string events;
    writer->finish(progress().finish.value_or(Finish::stop), progress().usage.value_or(Usage{}));
    writer->drain_into(events);
    return events;
  }

 private:
  bool is_edited() const { return endpoint_.operation != Operation::embed; }
  // A Gemini client always gets Sluice's own, in the form that all its SDKs take for an error.
  bool has_sent_error() const {
    return progress().error && progress().error->is_error_event && endpoint_.dialect != Dialect::gemini;
  }
  void keep_trace() { keep_reasoning(issuer_, reader_->trace(), reader_->trace().first_call_id); }

  Endpoint endpoint_;
  WriterOptions options_;
  std::uint64_t issuer_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

std::unique_ptr<Converter> make_pass_through(const RequestBuild& build) {
  return std::make_unique<PassThrough>(build);
}

}  // namespace sluice::dialect
