#include "sluice/core/buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

namespace sluice {
namespace {

constexpr std::size_t smallest_cached_block = std::size_t{32} << 10;
constexpr std::size_t most_cached_bytes = std::size_t{96} << 20;

// Four sizes to each doubling: few enough to be reused, close enough to waste little.
std::size_t block_size_for(std::size_t size) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(size) / 4, 64);
  return (size + step - 1) / step * step;
}

class BlockCache {
 public:
  BlockCache() = default;
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache() { free_oldest(blocks_.size()); }

  std::span<char> take(std::size_t size) {
    for (std::size_t i = size < smallest_cached_block ? 0 : blocks_.size(); i-- > 0;) {
      const auto block = blocks_[i];
      if (block.size() != size) continue;
      blocks_.erase(blocks_.begin() + static_cast<std::ptrdiff_t>(i));
      bytes_ -= size;
      if (i < unused_) --unused_;
      return block;
    }
    return {new char[size], size};
  }

  void give(std::span<char> block) {
    if (block.size() < smallest_cached_block || bytes_ + block.size() > most_cached_bytes) {
      delete[] block.data();
      return;
    }
    blocks_.push_back(block);
    bytes_ += block.size();
  }

  bool trim() {
    free_oldest(unused_);
    unused_ = blocks_.size();
    return !blocks_.empty();
  }

 private:
  void free_oldest(std::size_t count) {
    for (const auto block : std::span(blocks_).first(count)) {
      bytes_ -= block.size();
      delete[] block.data();
    }
    blocks_.erase(blocks_.begin(), blocks_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  std::vector<std::span<char>> blocks_;  // oldest first
  std::size_t bytes_ = 0;
  std::size_t unused_ = 0;  // how many of the oldest were here at the last trim
};

BlockCache& cache() {
  thread_local BlockCache blocks;
  return blocks;
}

}  // namespace

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  swap(taken);
  return *this;
}

Buffer::~Buffer() {
  if (!block_.empty()) cache().give(block_);
}

void Buffer::append(std::string_view bytes) {
  std::ranges::copy(bytes, prepare(bytes.size()).begin());
  commit(bytes.size());
}

bool Buffer::trim_cache() {
  return cache().trim();
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(block_, other.block_);
  std::swap(size_, other.size_);
}

void Buffer::grow(std::size_t least) {
  Buffer larger;
  larger.block_ = cache().take(block_size_for(std::max(least, block_.size() * 2)));
  if (size_ > 0) std::memcpy(larger.data(), data(), size_);
  larger.size_ = size_;
  swap(larger);
}

}  // namespace sluice
