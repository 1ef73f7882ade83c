#pragma once

#include <string>
#include <vector>

#include "notif/yang/json_writer.hpp"
#include "notif/yang/structure.hpp"
#include "notif/yang/values.hpp"

namespace hello::notif::yang {

/// Walks data along its schema, checks all that needs no XPath, and writes it as RFC 7951 JSON. The time is
/// linear in the data's size, which that of libyang's own parsers is not. Its methods throw a Refusal.
class DataChecker {
 public:
  struct Rules {
    std::string_view subject;        ///< What a refusal calls the data.
    bool is_event = false;           ///< It holds a notification, inside which mandatory nodes are required.
    bool allows_extensions = false;  ///< Members of modules that are not loaded pass unchecked.
    bool is_for_libyang = false;     ///< Leave out of the JSON all that is unchecked, and count `steps`.
  };

  DataChecker(const Modules& modules, Encoding encoding, const Rules& rules, JsonWriter& out,
              MemoryAccount& account)
      : modules_(modules), encoding_(encoding), rules_(rules), out_(out), account_(account) {}

  /// Checks `nodes`, the members of `holder`, as children of `parent`, which is null at the top level. Writes
  /// them without braces, as members of a node of `module`. With `needs_keys` off, entries among `nodes`
  /// may lack their keys.
  void check_members(Nodes nodes, const DataNode& holder, const lysc_node* parent, std::string_view module,
                     bool needs_keys = true);

  [[noreturn]] void refuse(std::string_view cause) const;

  /// The notification that was met, or null.
  const lysc_node* notification() const { return notification_; }
  std::uint64_t node_count() const { return node_count_; }
  /// Whether `allows_extensions` let an identity pass, which libyang would refuse.
  bool has_foreign_identity() const { return has_foreign_identity_; }
  /// About how many nodes libyang would visit to build and validate what was written.
  std::uint64_t steps() const { return searches_ * node_count_ + collisions_; }

  /// Where a refusal says the data is, if not at the top.
  std::string location;
  /// Whether `location` ends with the node that is checked, and not with its parent.
  bool location_has_node = false;

 private:
  struct Step {
    const lysc_node* schema;
    const DataNode* node;
  };

  Members group(Nodes nodes, const lysc_node* parent, std::vector<const DataNode*>& unchecked) const;
  const lysc_node& resolve(const DataNode& node, const lysc_node* parent) const;
  void write_members(const Members& members, Nodes unchecked, const DataNode& holder, std::string_view module,
                     bool needs_keys);
  void check_entries(const Member& member, bool needs_keys);
  std::string check_instance(const lysc_node& schema, const DataNode& node, const DataNode& holder,
                             bool needs_keys);
  std::string check_inner(const lysc_node& schema, const DataNode& node, bool needs_keys);
  std::string check_leaf(const lysc_node& schema, const DataNode& node);
  void require(const std::string& fault) const;

  const Modules& modules_;
  Encoding encoding_;
  Rules rules_;
  JsonWriter& out_;
  MemoryAccount& account_;
  std::vector<Step> path_;
  const lysc_node* notification_ = nullptr;
  bool in_notification_ = false;
  bool has_foreign_identity_ = false;
  std::uint64_t node_count_ = 0;
  std::uint64_t searches_ = 0;
  std::uint64_t collisions_ = 0;
};

}  // namespace hello::notif::yang
