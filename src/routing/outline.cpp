#include "sluice/routing/outline.hpp"

#include <algorithm>
#include <cstring>

#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

using dialect::Piece;
using Kind = Piece::Kind;
using Pieces = std::span<const Piece>;

// History runs to a megabyte on every turn, so a piece of it counts by its size and this much of each end.
constexpr std::size_t sampled_bytes = 32;

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29);
}

std::uint64_t sample(std::string_view bytes) {
  if (bytes.size() < sampled_bytes) return stable_hash(bytes);
  std::uint64_t hash = bytes.size();
  for (const char* end : {bytes.data(), bytes.data() + bytes.size() - sampled_bytes}) {
    std::array<std::uint64_t, sampled_bytes / 8> words{};
    std::memcpy(words.data(), end, sampled_bytes);
    for (const std::uint64_t word : words) hash = mix(hash, word);
  }
  return hash;
}

bool is_setting(const Piece& piece) {
  return piece.kind == Kind::tools || piece.kind == Kind::system;
}

// Takes the trailing pieces of those kinds off `pieces`.
template <Kind... kinds>
Pieces take_last(Pieces& pieces) {
  std::size_t kept = pieces.size();
  while (kept > 0 && ((pieces[kept - 1].kind == kinds) || ...)) --kept;
  return std::exchange(pieces, pieces.first(kept)).subspan(kept);
}

struct Round {
  Pieces calls;
  Pieces results;

  bool operator==(const Round& other) const {
    return std::ranges::equal(calls, other.calls, {}, &Piece::bytes, &Piece::bytes) &&
           std::ranges::equal(results, other.results, {}, &Piece::bytes, &Piece::bytes);
  }
};

// Agents add notes of their own after the results, with the time in them; and the model's words beside a
// call may vary. Neither counts. A round with no calls is an answer in words, which ends a loop.
Round take_last_round(Pieces& pieces) {
  take_last<Kind::user, Kind::system>(pieces);
  Round round{.results = take_last<Kind::result>(pieces)};
  round.calls = take_last<Kind::call>(pieces);
  take_last<Kind::answer>(pieces);
  return round;
}

std::int64_t count_repeats(Pieces history) {
  const Round last = take_last_round(history);
  if (last.calls.empty() || last.results.empty()) return 0;
  std::int64_t repeats = 1;
  while (take_last_round(history) == last) ++repeats;
  return repeats;
}

}  // namespace

std::uint64_t opening_hash(Pieces pieces) {
  // Agents open with boilerplate of their own, so it takes all that comes before the first answer.
  std::uint64_t hash = 0;
  for (const Piece& piece : pieces) {
    if (piece.kind == Kind::answer || piece.kind == Kind::call) break;
    if (piece.kind == Kind::user) hash = mix(hash, sample(piece.bytes));
  }
  return hash;
}

Outline outline_of(Pieces pieces, const Outline* earlier) {
  Outline outline;
  for (; !pieces.empty() && is_setting(pieces.front()); pieces = pieces.subspan(1)) {
    std::uint64_t& hash = pieces.front().kind == Kind::tools ? outline.tools : outline.system;
    hash = stable_hash(pieces.front().bytes, hash);
  }
  for (const Piece& piece : pieces) {
    outline.history = mix(outline.history, sample(piece.bytes));
    ++outline.length;
    if (earlier != nullptr && outline.length == earlier->length)
      outline.keeps_history = outline.history == earlier->history;
    outline.has_answer |= piece.kind == Kind::answer || piece.kind == Kind::call;
  }
  outline.repeats = count_repeats(pieces);
  outline.in_tool_loop = outline.repeats > 0;
  return outline;
}

}  // namespace sluice::routing
