#include "pass_through.hpp"

#include "chat/chat.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect {
namespace {

class PassThrough final : public Converter {
 public:
  PassThrough(const RequestSummary& request, const std::string& model)
      : endpoint_(request.endpoint),
        options_{.model = model, .stream = request.stream, .wants_usage = request.wants_usage},
        reader_(chat::make_reader(endpoint_.operation, nullptr)) {}

  const Progress& progress() const override { return reader_->progress(); }

  EventKind on_event(const wire::SseEvent& event, std::string& out) override {
    const EventKind kind = reader_->read_event(event);
    const bool unasked_usage = kind == EventKind::usage_only && !options_.wants_usage;
    const bool false_ending = progress().ended && !progress().fault && !is_complete();
    if (!unasked_usage && !false_ending) out += event.raw;
    return kind;
  }

  void on_complete(const Usage& /*usage*/, std::string& /*out*/) override {}

  void on_broken(const Failure& failure, std::string& out) override {
    if (!progress().fault || !progress().fault->is_error_event)
      out += error_event(endpoint_.dialect, failure);
  }

  std::optional<std::string> on_whole(wire::Json answer) override {
    if (!options_.stream) {
      reader_->read_whole(answer);
      return std::nullopt;
    }
    // The provider ignored "stream".
    const auto writer = make_writer(endpoint_.dialect, options_);
    reader_ = chat::make_reader(endpoint_.operation, writer.get());
    reader_->read_whole(answer);
    std::string events;
    writer->finish(progress().finish.value_or(Finish::stop), progress().usage.value_or(Usage{}));
    writer->drain_into(events);
    return events;
  }

  // Some servers end plain text with the end marker alone. Calls need a finish to be known whole.
  bool is_complete() const override {
    const Progress& seen = progress();
    return Converter::is_complete() || (seen.ended && seen.has_output && !seen.has_calls && !seen.fault);
  }

 private:
  Endpoint endpoint_;
  WriterOptions options_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

std::unique_ptr<Converter> make_pass_through(const RequestSummary& request, const std::string& model) {
  return std::make_unique<PassThrough>(request, model);
}

std::unique_ptr<Writer> make_writer(Dialect /*dialect*/, WriterOptions options) {
  return chat::make_writer(std::move(options));
}

}  // namespace sluice::dialect
