#include "notif/xml_arena.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/random.hpp"

namespace hello::notif {
namespace {

// Expat's allocation functions take no context.
thread_local XmlArena* current_arena = nullptr;

struct alignas(std::max_align_t) BlockHeader {
  std::size_t size;
};

void* allocate_block(std::size_t size) noexcept {
  try {
    return new (current_arena->allocate(sizeof(BlockHeader) + size)) BlockHeader{size} + 1;
  } catch (...) {
    current_arena->shortage = std::current_exception();
    return nullptr;
  }
}

void* reallocate_block(void* old, std::size_t size) noexcept {
  void* block = allocate_block(size);
  if (block != nullptr && old != nullptr) {
    std::memcpy(block, old, std::min(size, (static_cast<BlockHeader*>(old) - 1)->size));
  }
  return block;
}

constexpr XML_Memory_Handling_Suite kMemory = {allocate_block, reallocate_block, [](void* /*block*/) {}};

/// One hash salt for the process. By default expat makes a system call for a new one for every document.
unsigned long hash_salt() {
  thread_local Random salts = [] {
    std::random_device device;
    return Random((std::uint64_t{device()} << 32) | device());
  }();
  return salts.next() | 1;
}

}  // namespace

XmlArena::XmlArena(std::span<std::byte> buffer, std::pmr::memory_resource& beyond_buffer)
    : monotonic_buffer_resource(buffer.data(), buffer.size(), &beyond_buffer) {
  current_arena = this;
}

XmlArena::~XmlArena() {
  current_arena = nullptr;
}

XML_Parser XmlArena::make_parser() {
  XML_Parser parser = XML_ParserCreate_MM("UTF-8", &kMemory, nullptr);
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetHashSalt(parser, hash_salt());
  return parser;
}

std::string_view XmlArena::copy(std::string_view text) {
  if (text.empty()) return {};
  auto* bytes = static_cast<char*>(allocate(text.size(), 1));
  return {bytes, text.copy(bytes, text.size())};
}

}  // namespace hello::notif
