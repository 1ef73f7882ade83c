#pragma once

#include <memory_resource>
#include <span>
#include <string_view>

namespace hello::notif {

/// The memory for reading one XML document: its namespaces, its tree, and expat if that is needed. It is all
/// freed at once, and nothing is allocated while it fits `buffer`.
class XmlArena final : public std::pmr::monotonic_buffer_resource {
 public:
  XmlArena(std::span<std::byte> buffer, std::pmr::memory_resource& beyond_buffer)
      : monotonic_buffer_resource(buffer.data(), buffer.size(), &beyond_buffer) {}

  std::string_view copy(std::string_view text) {
    if (text.empty()) return {};
    auto* bytes = static_cast<char*>(allocate(text.size(), 1));
    return {bytes, text.copy(bytes, text.size())};
  }

  template <typename Node>
  Node* make(const Node& node) {
    static_assert(std::is_trivially_destructible_v<Node>);
    return new (allocate(sizeof(Node), alignof(Node))) Node(node);
  }
};

}  // namespace hello::notif
