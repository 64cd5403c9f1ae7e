#include <algorithm>

#include "../protocol.hpp"
#include "portable_names.hpp"
#include "sluice/core/random.hpp"
#include "translation.hpp"

namespace sluice::dialect {
namespace {

// Connects the provider's reader to the client's writer. It gives calls the names that the client knows, and
// ids that any later provider will accept.
class Translator final : public Converter, ContentSink {
 public:
  Translator(const RequestBuild& build, Dialect provider, RenamedTools renamed_tools)
      : issuer_(build.reasoning_restore.issuer()),
        renamed_tools_(std::move(renamed_tools)),
        estimated_input_(build.request.summary.estimated_input),
        wants_reasoning_(build.request.summary.wants_reasoning),
        writer_(make_writer(build.request.summary.endpoint.dialect,
                            {.model = build.target.model.name,
                             .stream = build.request.summary.stream,
                             .wants_usage = build.request.summary.wants_usage})),
        reader_(protocol_of(provider).make_reader(Operation::converse, this)) {
    reader_->set_wordings(build.target.model.wordings);
    reader_->expect_cumulative_arguments(build.quirks().cumulative_arguments);
  }

  const Progress& progress() const override { return reader_->progress(); }

  EventKind on_event(const wire::SseEvent& event, std::string& out) override {
    const EventKind kind = reader_->read_event(event);
    writer_->drain_into(out);
    return kind;
  }

  void on_complete(const Usage& usage, std::string& out) override {
    keep_trace();
    writer_->finish(progress().finish.value_or(Finish::stop), usage);
    writer_->drain_into(out);
  }

  void on_broken(const Failure& failure, std::string& out) override {
    keep_trace();
    writer_->fail(failure);
    writer_->drain_into(out);
  }

  std::optional<std::string> on_whole(wire::Json answer) override {
    reader_->read_whole(answer);
    const Usage estimate{.input = estimated_input_, .output = estimate_tokens(progress().output_bytes)};
    std::string body;
    if (is_complete()) on_complete(progress().usage.value_or(estimate), body);
    return body;
  }

 private:
  bool translates() const override { return true; }
  void text(Escaped piece) override { writer_->text(piece); }
  void reasoning(Escaped piece) override {
    if (wants_reasoning_) writer_->reasoning(piece);
  }
  void arguments(std::size_t index, Escaped piece) override { writer_->arguments(index, piece); }

  void call(std::size_t index, Escaped id, Escaped name) override {
    const bool usable = is_portable_id(id.bytes) && std::ranges::count(call_ids_, id.bytes) == 0;
    const Escaped client_id{call_ids_.emplace_back(usable ? std::string(id.bytes) : random_id("call_"))};
    const auto renamed = renamed_tools_.find(name.bytes);
    if (renamed == renamed_tools_.end()) {
      writer_->call(index, client_id, name);
    } else {
      const RenamedTool& tool = renamed->second;
      writer_->call_tool(index, client_id, {{tool.name}, {tool.space}, tool.takes_text});
    }
  }

  void keep_trace() { keep_reasoning(issuer_, reader_->trace(), call_ids_.empty() ? "" : call_ids_.front()); }

  std::uint64_t issuer_;
  RenamedTools renamed_tools_;
  Tokens estimated_input_;
  bool wants_reasoning_;
  std::vector<std::string> call_ids_;  // bounded by the reader's limit on calls
  std::unique_ptr<Writer> writer_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

std::unique_ptr<Converter> make_translator(const RequestBuild& build, Dialect provider,
                                           RenamedTools renamed_tools) {
  return std::make_unique<Translator>(build, provider, std::move(renamed_tools));
}

}  // namespace sluice::dialect
