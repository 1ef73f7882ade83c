#pragma once

#include <array>
#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "notif/memory_account.hpp"
#include "notif/sid_names.hpp"

// A body of any encoding as one kind of tree, with its values still as they were sent.

namespace hello::notif::yang {

/// What turns namespaces and SIDs into names.
struct Vocabulary {
  std::unordered_map<std::string_view, std::string_view> module_by_namespace;
  SidItems sids;
};

/// A prefix that an XML value uses, and the module that it stands for there.
struct XmlPrefix {
  const char* prefix = nullptr;  ///< Null for the default namespace.
  std::string_view module;
  bool is_foreign = false;  ///< As in DataNode.
  const XmlPrefix* next = nullptr;
};

struct DataNode {
  enum class Kind : std::uint8_t {
    kElement,  ///< XML, where only the schema tells a leaf from a container.
    kObject,
    kArray,
    kText,
    kInteger,
    kDecimal,  ///< CBOR's decimal fraction.
    kFloat,
    kBoolean,
    kNull,
    kBytes,
  };

  bool holds_members() const;
  /// The first child with this local name, or null.
  const DataNode* find_child(std::string_view local) const;
  /// What `prefix` stands for in this node's XML text, or null.
  const XmlPrefix* find_prefix(std::string_view prefix) const;

  Kind kind = Kind::kNull;
  bool is_foreign = false;  ///< No loaded module has its XML namespace, so `name.module` is a guess.
  std::uint8_t tag = 0;     ///< CBOR's tag, if it is below 256.
  Name name;                ///< An empty module is the parent's. An array's items have the array's name.
  Sid sid = 0;              ///< Of its key, if that was a SID.
  std::string_view text;    ///< Text, bytes, or the JSON of any other value.
  DataNode* first_child = nullptr;
  DataNode* next = nullptr;
  DataNode* first_attribute = nullptr;
  const XmlPrefix* prefixes = nullptr;
};

/// Owns the nodes of one body. Each reader takes a body that is known to be well formed, and returns an
/// object whose one member is the root.
class DataTree {
 public:
  DataTree(const Vocabulary& vocabulary, MemoryAccount& account)
      : vocabulary_(vocabulary), account_(account), arena_(buffer_.data(), buffer_.size(), &account) {}

  const DataNode& read_json(std::string_view text);
  const DataNode& read_xml(std::string_view text);
  const DataNode& read_cbor(std::string_view body);

  template <typename Node>
  Node* make(const Node& node) {
    return new (arena_.allocate(sizeof(Node), alignof(Node))) Node(node);
  }

  /// The copy is followed by a NUL.
  std::string_view copy(std::string_view text);

 private:
  const Vocabulary& vocabulary_;
  MemoryAccount& account_;
  std::array<std::byte, 16 * kKiB> buffer_;
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace hello::notif::yang
