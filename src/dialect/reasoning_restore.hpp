#pragma once

#include "sluice/dialect/exchange.hpp"

namespace sluice::dialect {

// Only this much of a text counts toward its fingerprint.
inline constexpr std::size_t fingerprinted_bytes = 1536;

// A hash of the text that does not depend on how a client escaped it.
std::uint64_t fingerprint(Escaped text);

// The signature that Gemini documents for a call that it did not sign.
inline constexpr Escaped unsigned_call{"skip_thought_signature_validator"};

// The origin of one piece of reasoning. With neither member set, it is unknown.
struct Provenance {
  std::shared_ptr<const ReasoningRecord> own;  // the target issued it
  bool foreign = false;

  bool is_known() const { return own || foreign; }
};

// Looks up and stores reasoning state for one user's attempt at one provider.
class ReasoningRestore {
 public:
  ReasoningRestore(const Target& target, Dialect dialect);

  // False while no model has issued any reasoning state.
  bool knows_any() const { return memory_ != nullptr && memory_->bytes() > 0; }
  // `handle` is a call's id, a signature, encrypted content or readable reasoning.
  Provenance find(Escaped handle) const;
  // Stores an answer's state under the id that the client has for its first call. Only the first call of
  // keep() has an effect.
  void keep(const ReasoningTrace& trace, std::string_view first_call_id);

 private:
  ReasoningMemory* memory_;
  std::string user_;
  std::uint64_t issuer_;
  WallTime now_;
  bool kept_ = false;
};

}  // namespace sluice::dialect
