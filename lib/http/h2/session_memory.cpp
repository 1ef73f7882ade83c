#include "http/h2/session.hpp"

#include <malloc.h>

#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/poison.hpp"

namespace hello::http {
namespace {

constexpr std::size_t kSizeStep = 16;
constexpr std::size_t kLargestKept = 512;
/// Few, since each block can keep a whole page from going back to the system after a burst.
constexpr int kMostKeptOfASize = 48;

struct FreeBlock {
  FreeBlock* next;
};

/// Blocks of one size that came from `malloc` and are free.
struct FreeList {
  FreeBlock* first = nullptr;
  int room = 0;
};

/// The blocks on list N have room for N steps. The lists have no destructor, since a session in a static
/// object still uses them during exit.
thread_local constinit std::array<FreeList, kLargestKept / kSizeStep + 1> free_lists;

/// The thread's lists take blocks only while this lasts.
struct OpenLists {
  OpenLists() { free_lists.fill({.room = kMostKeptOfASize}); }
  ~OpenLists() {
    for (FreeList& list : free_lists) {
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
      list.room = 0;
    }
  }
};

void* allocate(std::size_t size, void*) {
  if (size > kLargestKept) return std::malloc(size);
  const std::size_t steps = (size + kSizeStep - 1) / kSizeStep;
  FreeList& list = free_lists[steps];
  if (list.first == nullptr) return std::malloc(steps * kSizeStep);
  ++list.room;
  ASAN_UNPOISON_MEMORY_REGION(list.first, steps * kSizeStep);
  return std::exchange(list.first, list.first->next);
}

void release(void* block, void*) {
  const std::size_t steps = ::malloc_usable_size(block) / kSizeStep;
  if (steps == 0 || steps >= free_lists.size() || free_lists[steps].room == 0) return std::free(block);
  FreeList& list = free_lists[steps];
  --list.room;
  list.first = new (block) FreeBlock{list.first};
  ASAN_POISON_MEMORY_REGION(list.first + 1, steps * kSizeStep - sizeof(FreeBlock));
}

}  // namespace

nghttp2_mem* session_memory() {
  thread_local const OpenLists open_lists;
  static nghttp2_mem memory{
      .malloc = allocate,
      .free = release,
      .calloc = [](std::size_t count, std::size_t size, void*) { return std::calloc(count, size); },
      .realloc = [](void* block, std::size_t size, void*) { return std::realloc(block, size); }};
  return &memory;
}

}  // namespace hello::http
