#pragma once

#include <string>
#include <vector>

#include "notif/yang/context.hpp"
#include "notif/yang/data_tree.hpp"

// The rules on which children a node may and must have. Each returns the fault as a line, or nothing.

namespace hello::notif::yang {

/// A child of a container, list entry or notification: one node, or all the entries of a list or leaf-list.
struct Member {
  const lysc_node* schema = nullptr;
  std::vector<const DataNode*> instances;
};

using Members = std::vector<Member>;

const Member* find_member(const Members& members, const lysc_node* schema);

/// No node but a list's entries may be repeated, `max-elements` holds, and a choice has one case at most.
std::string find_surplus(const Members& members);

/// Mandatory nodes and `min-elements` of the children of `parent`. An absent node with a `when` passes.
std::string find_missing(const lysc_node& parent, const Members& members);

}  // namespace hello::notif::yang
