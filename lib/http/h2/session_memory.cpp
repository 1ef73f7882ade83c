#include "http/h2/session_memory.hpp"

#include <malloc.h>

#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/poison.hpp"
#include "base/units.hpp"

namespace hello::http {
namespace {

constexpr std::size_t kSizeStep = 16;
constexpr std::size_t kLargestKept = 512;
constexpr std::size_t kMostKept = 256 * kKiB;

struct FreeBlock {
  FreeBlock* next;
};

/// Blocks that came from `malloc` and are free. Those on list N have room for N steps.
struct FreeLists {
  std::array<FreeBlock*, kLargestKept / kSizeStep + 1> first{};
  std::size_t room = kMostKept;

  ~FreeLists() {
    for (FreeBlock*& block : first) {
      while (block != nullptr) std::free(std::exchange(block, block->next));
    }
    room = 0;  // A session may outlive this, in another static or thread-local object.
  }
};

thread_local FreeLists free_lists;

void* allocate(std::size_t size, void*) {
  if (size > kLargestKept) return std::malloc(size);
  const std::size_t steps = (size + kSizeStep - 1) / kSizeStep;
  FreeLists& lists = free_lists;
  FreeBlock*& first = lists.first[steps];
  if (first == nullptr) return std::malloc(steps * kSizeStep);
  lists.room += steps * kSizeStep;
  ASAN_UNPOISON_MEMORY_REGION(first, steps * kSizeStep);
  return std::exchange(first, first->next);
}

void release(void* block, void*) {
  const std::size_t steps = ::malloc_usable_size(block) / kSizeStep;
  FreeLists& lists = free_lists;
  if (steps == 0 || steps >= lists.first.size() || lists.room < steps * kSizeStep) return std::free(block);
  lists.room -= steps * kSizeStep;
  lists.first[steps] = new (block) FreeBlock{lists.first[steps]};
  ASAN_POISON_MEMORY_REGION(lists.first[steps] + 1, steps * kSizeStep - sizeof(FreeBlock));
}

}  // namespace

nghttp2_mem* session_memory() {
  static nghttp2_mem memory{
      .malloc = allocate,
      .free = release,
      .calloc = [](std::size_t count, std::size_t size, void*) { return std::calloc(count, size); },
      .realloc = [](void* block, std::size_t size, void*) { return std::realloc(block, size); }};
  return &memory;
}

}  // namespace hello::http
