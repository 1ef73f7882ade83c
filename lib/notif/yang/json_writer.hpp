#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "notif/yang/data_tree.hpp"

namespace hello::notif::yang {

using Nodes = std::span<const DataNode* const>;

/// Writes RFC 7951 JSON. Every member and item is followed by a comma, which `close` takes back.
class JsonWriter {
 public:
  /// Writes the value of `node` itself and returns true, or returns false.
  using Override = std::function<bool(const DataNode& node, const DataNode& parent)>;

  explicit JsonWriter(MemoryAccount& account) : account_(account) { account_.start_another_output(); }

  std::string take() { return std::move(out_); }

  void write(std::string_view json);
  void string(std::string_view text);
  void close(char bracket);
  /// Leaves out the module if it is `parent_module`.
  void key(Name name, std::string_view parent_module, std::string_view mark = "");

  /// The XML attributes of a container or list entry, as the member `@` (RFC 7952).
  void own_annotations(const DataNode& node);
  /// The same for a leaf or the entries of a leaf-list, as a member beside it.
  void leaf_annotations(Nodes nodes, std::string_view parent_module, bool is_list);

  /// Writes members of `parent` that no loaded module describes, as well as that can be done. With
  /// `is_protocol`, it knows the numbers and lists of the envelopes and of the subscription events.
  void unchecked_members(Nodes members, const DataNode& parent, std::string_view parent_module,
                         bool is_protocol);
  void unchecked_value(const DataNode& node, std::string_view module, bool is_protocol);

  Override protocol_override;  ///< Asked first for each value that is written with `is_protocol`.

 private:
  void attributes(const DataNode& node);
  void unchecked_element_text(const DataNode& node, bool is_protocol);

  MemoryAccount& account_;
  std::string out_;
};

std::vector<const DataNode*> children_of(const DataNode& node);

}  // namespace hello::notif::yang
