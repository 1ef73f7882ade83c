#if HELLO_WITH_YANG

#include "notif/yang/structure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hello::notif::yang {
namespace {

/// The case of `choice` that `node` is in, however deep among other choices, or null.
const lysc_node* case_in(const lysc_node* choice, const lysc_node* node) {
  for (; node->parent != nullptr && (node->parent->nodetype & (LYS_CHOICE | LYS_CASE)) != 0;
       node = node->parent) {
    if (node->parent == choice) return node;
  }
  return nullptr;
}

const lysc_node* chosen_case(const lysc_node* choice, const Members& members) {
  for (const Member& member : members) {
    if (const lysc_node* chosen = case_in(choice, member.schema)) return chosen;
  }
  return nullptr;
}

struct Bounds {
  std::uint32_t min = 0;
  std::uint32_t max = 1;
};

template <typename List>
Bounds bounds_of(const lysc_node& node) {
  const auto& list = reinterpret_cast<const List&>(node);
  return {list.min, list.max};
}

Bounds instance_bounds(const lysc_node& node) {
  if (node.nodetype == LYS_LIST) return bounds_of<lysc_node_list>(node);
  return node.nodetype == LYS_LEAFLIST ? bounds_of<lysc_node_leaflist>(node) : Bounds{};
}

std::string find_missing_child(const lysc_node& child, const Members& members) {
  const bool is_mandatory = (child.flags & LYS_MAND_TRUE) != 0 && lysc_node_when(&child) == nullptr;
  if (child.nodetype == LYS_CHOICE) {
    if (const lysc_node* chosen = chosen_case(&child, members)) return find_missing(*chosen, members);
    return is_mandatory ? fmt::format("the mandatory choice \"{}\" has no case", child.name) : "";
  }
  const std::uint32_t min = instance_bounds(child).min;
  if (!is_mandatory && min == 0) return {};
  const Member* member = find_member(members, &child);
  if (member != nullptr && !member->instances.empty()) {
    return member->instances.size() < min ? fmt::format("\"{}\" needs at least {} entries", child.name, min)
                                          : "";
  }
  if (!is_mandatory) return {};
  // A container is mandatory for the sake of a descendant, which may have a `when`.
  if (child.nodetype == LYS_CONTAINER) return find_missing(child, {});
  return fmt::format("the mandatory node \"{}\" is missing", child.name);
}

}  // namespace

const Member* find_member(const Members& members, const lysc_node* schema) {
  const auto found = std::ranges::find(members, schema, &Member::schema);
  return found == members.end() ? nullptr : &*found;
}

std::string find_surplus(const Members& members) {
  for (const Member& member : members) {
    const std::uint32_t max = instance_bounds(*member.schema).max;
    if (member.instances.size() > max) {
      return fmt::format("\"{}\" is there {} times, but at most {} may be", member.schema->name,
                         member.instances.size(), max);
    }
    for (const lysc_node* around = member.schema->parent; around != nullptr && around->nodetype == LYS_CASE;
         around = around->parent->parent) {
      const lysc_node* chosen = chosen_case(around->parent, members);
      if (chosen == around) continue;
      return fmt::format(R"(the choice "{}" has both "{}" and "{}")", around->parent->name, chosen->name,
                         around->name);
    }
  }
  return {};
}

std::string find_missing(const lysc_node& parent, const Members& members) {
  // The children of all the cases of a choice are linked as one row.
  for (const lysc_node* child = lysc_node_child(&parent); child != nullptr && child->parent == &parent;
       child = child->next) {
    std::string fault = find_missing_child(*child, members);
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace hello::notif::yang

#endif
