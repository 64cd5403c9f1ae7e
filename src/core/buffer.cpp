#include "sluice/core/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <utility>
#include <vector>

// So that the cache hides no use of a buffer after its end.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace sluice {
namespace {

constexpr std::size_t most_cached_bytes = std::size_t{96} << 20;
constexpr std::size_t smallest_block = 256;
// From here on blocks bypass malloc, whose heap would keep their pages after a burst of requests.
constexpr std::size_t smallest_mapped_block = std::size_t{32} << 10;

// Four sizes to each doubling: few enough to be reused, close enough to waste little.
std::size_t block_size_for(std::size_t size) {
  size = std::max(size, smallest_block);
  const std::size_t step = std::bit_floor(size) / 4;
  return (size + step - 1) & ~(step - 1);
}

std::span<char> allocate(std::size_t size) {
  if (size < smallest_mapped_block) return {new char[size], size};
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<char*>(pages), size};
}

void deallocate(std::span<char> block) {
  ASAN_UNPOISON_MEMORY_REGION(block.data(), block.size());
  if (block.size() < smallest_mapped_block) {
    delete[] block.data();
  } else {
    munmap(block.data(), block.size());
  }
}

class BlockCache {
 public:
  BlockCache() = default;
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache() {
    for (Shelf& shelf : shelves_) free_oldest(shelf, shelf.blocks.size());
  }

  std::span<char> take(std::size_t size) {
    Shelf& shelf = shelf_for(size);
    if (shelf.blocks.empty()) return allocate(size);
    const std::span<char> block = shelf.blocks.back();
    shelf.blocks.pop_back();
    shelf.unused = std::min(shelf.unused, shelf.blocks.size());
    bytes_ -= size;
    ASAN_UNPOISON_MEMORY_REGION(block.data(), block.size());
    return block;
  }

  void give(std::span<char> block) {
    if (bytes_ + block.size() > most_cached_bytes) {
      deallocate(block);
      return;
    }
    ASAN_POISON_MEMORY_REGION(block.data(), block.size());
    shelf_for(block.size()).blocks.push_back(block);
    bytes_ += block.size();
  }

  bool trim() {
    for (Shelf& shelf : shelves_) {
      free_oldest(shelf, shelf.unused);
      shelf.unused = shelf.blocks.size();
    }
    return bytes_ > 0;
  }

 private:
  // The blocks of one size, oldest first.
  struct Shelf {
    std::vector<std::span<char>> blocks;
    std::size_t unused = 0;  // how many of the oldest have lain here since the last trim
  };

  Shelf& shelf_for(std::size_t size) {
    const auto bits = static_cast<std::size_t>(std::bit_width(size));
    return shelves_.at(bits * 4 + ((size >> (bits - 3)) & 3));
  }

  void free_oldest(Shelf& shelf, std::size_t count) {
    for (const auto block : std::span(shelf.blocks).first(count)) {
      bytes_ -= block.size();
      deallocate(block);
    }
    shelf.blocks.erase(shelf.blocks.begin(), shelf.blocks.begin() + static_cast<std::ptrdiff_t>(count));
  }

  std::array<Shelf, std::size_t{65} * 4> shelves_;
  std::size_t bytes_ = 0;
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
  commit(bytes.copy(prepare(bytes.size()).data(), bytes.size()));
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
  larger.size_ = view().copy(larger.data(), size_);
  swap(larger);
}

}  // namespace sluice
