#pragma once

#include <expat.h>

#include <exception>
#include <memory_resource>
#include <span>
#include <string_view>

namespace hello::notif {

/// The memory for reading one XML document, expat's included. Resetting a parser frees and allocates dozens
/// of blocks; a new parser in an arena costs less, and allocates nothing while the document fits `buffer`.
/// A thread may have one at a time.
class XmlArena : public std::pmr::monotonic_buffer_resource {
 public:
  XmlArena(std::span<std::byte> buffer, std::pmr::memory_resource& beyond_buffer);
  ~XmlArena() override;

  /// A parser for UTF-8, whatever the document declares. It goes with the arena and needs no freeing.
  XML_Parser make_parser();

  std::string_view copy(std::string_view text);

  template <typename Node>
  Node* make(const Node& node) {
    static_assert(std::is_trivially_destructible_v<Node>);
    return new (allocate(sizeof(Node), alignof(Node))) Node(node);
  }

  std::exception_ptr shortage;  ///< Why expat was denied memory, if it was.
};

}  // namespace hello::notif
