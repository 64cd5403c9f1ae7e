#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "sluice/core/record.hpp"

// One record in the journal: a marker, the payload's length and its checksum, four bytes each and
// little-endian, then the payload. That is a kind and the fields: integers as varints, text after its length.
namespace sluice::store {

// Earlier versions wrote these as the pairs from 1 to 8, each with fewer fields. Their frames are still read.
enum class FrameKind : std::uint8_t { in_flight = 9, finished = 10 };

inline constexpr std::size_t largest_frame = std::size_t{1} << 20;

// An ordinary frame fits without an allocation.
using FrameBuffer = fmt::basic_memory_buffer<char, 1024>;

// Replaces the contents of `buffer` with the frame, and returns a view of it.
std::string_view encode_frame(FrameKind kind, const RequestRecord& request, FrameBuffer& buffer);

// These take a payload, and throw StoreError if it is malformed.
FrameKind kind_of(std::string_view payload);
std::string_view id_of(std::string_view payload);
void decode(std::string_view payload, RequestRecord& request);

struct Scanned {
  std::size_t consumed = 0;
  std::size_t damaged = 0;  // the part of `consumed` that was in no whole frame
};

// Visits the payload of each intact frame. If `more_follows`, it stops before a frame that may be incomplete
// rather than damaged.
Scanned scan_frames(std::string_view bytes, bool more_follows,
                    const std::function<void(std::string_view)>& visit);

}  // namespace sluice::store
