#include "net/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "base/poison.hpp"
#include "base/units.hpp"

namespace hello::net {
namespace {

constexpr std::size_t kSmallestBlock = kKiB;

/// From this size a block is a mapping of its own, so that freeing it really returns the memory.
constexpr std::size_t kSmallestMapping = 128 * kKiB;

}  // namespace

BufferPool::~BufferPool() {
  for (std::size_t shelf = 0; shelf < shelves_.size(); ++shelf) {
    while (!shelves_[shelf].blocks.empty()) free_one(shelf);
  }
}

std::size_t BufferPool::block_size(std::size_t size) {
  return std::bit_ceil(std::max(size, kSmallestBlock));
}

char* BufferPool::take(std::size_t size) {
  Shelf& shelf = shelves_.at(std::countr_zero(size));
  if (!shelf.blocks.empty()) {
    char* block = shelf.blocks.back();
    shelf.blocks.pop_back();
    shelf.unneeded = std::min(shelf.unneeded, shelf.blocks.size());
    shelved_bytes_ -= size;
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
  }
  if (size < kSmallestMapping) return new char[size];
  void* block = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(block);
}

void BufferPool::give(char* block, std::size_t size) {
  ASAN_POISON_MEMORY_REGION(block, size);  // Using it now is as wrong as using freed memory.
  shelves_[std::countr_zero(size)].blocks.push_back(block);
  shelved_bytes_ += size;
  if (shelved_bytes_ > most_shelved_) free_one(std::countr_zero(size));
}

std::size_t BufferPool::trim() {
  const std::size_t before = shelved_bytes_;
  for (std::size_t shelf = 0; shelf < shelves_.size(); ++shelf) {
    while (shelves_[shelf].unneeded > 0) free_one(shelf);
    shelves_[shelf].unneeded = shelves_[shelf].blocks.size();
  }
  return before - shelved_bytes_;
}

void BufferPool::free_one(std::size_t shelf) {
  const std::size_t size = std::size_t{1} << shelf;
  auto& [blocks, unneeded] = shelves_[shelf];
  ASAN_UNPOISON_MEMORY_REGION(blocks.back(), size);
  if (size < kSmallestMapping) {
    delete[] blocks.back();
  } else {
    ::munmap(blocks.back(), size);
  }
  blocks.pop_back();
  if (unneeded > 0) --unneeded;
  shelved_bytes_ -= size;
}

void Buffer::make_room(std::size_t more) {
  if (block_ == nullptr) {
    const std::size_t new_capacity = BufferPool::block_size(more);
    block_ = begin_ = end_ = pool_.take(new_capacity);
    limit_ = block_ + new_capacity;
    return;
  }
  const std::size_t kept = size();
  const std::size_t new_capacity = BufferPool::block_size(kept + more);
  if (new_capacity <= capacity()) {
    std::memmove(block_, begin_, kept);
  } else {
    char* block = pool_.take(new_capacity);
    std::memcpy(block, begin_, kept);
    clear();
    block_ = block;
    limit_ = block + new_capacity;
  }
  begin_ = block_;
  end_ = block_ + kept;
}

}  // namespace hello::net
