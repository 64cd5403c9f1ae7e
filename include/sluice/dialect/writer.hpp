#pragma once

#include <memory>
#include <string>

#include "sluice/core/dialect.hpp"
#include "sluice/dialect/reader.hpp"

namespace sluice::dialect {

// The placeholder used where a client's dialect requires a signature on translated reasoning. It identifies
// such reasoning when the client sends it back, and never reaches a provider.
inline constexpr std::string_view no_signature = "sluice-translated";

struct WriterOptions {
  std::string model;
  bool stream = false;
  bool wants_usage = true;
  std::string signature{no_signature};
};

// Writes an answer in one dialect: as events while it arrives, or as one document at its finish.
class Writer : public ContentSink {
 public:
  virtual void finish(Finish reason, const Usage& usage) = 0;
  // Ends a stream with an error.
  virtual void fail(const Failure& failure) = 0;

  // Moves what has been written since the last call to the end of `out`.
  void drain_into(std::string& out) {
    if (out.empty()) out.swap(out_);
    out += out_;
    out_.clear();
  }

 protected:
  // Reserves once, so that a long piece is not copied again when the few bytes after it are appended.
  void write(std::initializer_list<std::string_view> parts) {
    std::size_t size = out_.size();
    for (const std::string_view part : parts) size += part.size();
    out_.reserve(size);
    for (const std::string_view part : parts) out_ += part;
  }

  std::string out_;
};

std::unique_ptr<Writer> make_writer(Dialect dialect, const WriterOptions& options);

}  // namespace sluice::dialect
