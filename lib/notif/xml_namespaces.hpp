#pragma once

#include <map>
#include <memory_resource>
#include <span>
#include <string_view>

#include "notif/envelope.hpp"
#include "notif/xml_handler.hpp"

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

/// The namespaces in scope, each as the name of the YANG module it stands for. Expat's own namespace mode
/// cannot be told of the one prefix that publishers leave undeclared.
class XmlNamespaces {
 public:
  struct Binding {
    std::string_view module;  ///< Empty if the prefix is not in scope.
    std::string_view uri;
  };

  explicit XmlNamespaces(XmlArena& arena) : arena_(arena), prefixes_(&arena), shadowed_(&arena) {}

  /// Takes in the declarations among `attributes`, and resolves `tag`. The module lasts as long as
  /// the arena. Throws a Refusal for an undeclared prefix.
  Name enter(std::string_view tag, XmlAttributes attributes);
  void leave();

  /// An empty `prefix` finds the default namespace.
  Binding find(std::string_view prefix) const;

 private:
  struct Shadowed {
    int depth;
    Binding* binding;
    Binding previous;
  };

  void declare(std::string_view attribute, std::string_view uri);
  Name resolve(std::string_view tag) const;

  XmlArena& arena_;
  int depth_ = 0;
  Binding default_;
  std::pmr::map<std::string_view, Binding> prefixes_;
  std::pmr::vector<Shadowed> shadowed_;
};

}  // namespace hello::notif
