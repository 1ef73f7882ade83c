#if HELLO_WITH_YANG

#include "notif/yang/updates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "notif/yang/data_checker.hpp"

namespace hello::notif::yang {
namespace {

/// Removes the first step of a path and returns its name. Keys may be as in RESTCONF, `port=e0`, or as in
/// XPath, `port[name='e0']`, where some devices leave out the quotes and keep the slashes.
std::string_view take_step(std::string_view& path) {
  const std::string_view name = path.substr(0, path.find_first_of("/[="));
  std::size_t at = name.size();
  bool in_brackets = false;
  for (char quote = 0; at < path.size() && (in_brackets || path[at] != '/'); ++at) {
    const char c = path[at];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (in_brackets && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == '[' || c == ']') {
      in_brackets = c == '[';
    }
  }
  path.remove_prefix(std::min(at + 1, path.size()));
  return name;
}

/// Null for the datastore's root.
const lysc_node* find_target(const Modules& modules, const DataNode& target, const DataChecker& checker) {
  const lysc_node* schema = nullptr;
  for (std::string_view path = trim(target.text); !path.empty();) {
    Name name = Name::of(take_step(path));
    if (name.local.empty()) continue;
    if (const XmlPrefix* known = target.find_prefix(name.module)) name.module = known->module;
    schema = modules.find_child(schema, name);
    if (schema != nullptr) continue;
    if (!name.module.empty() && modules.find_module(name.module) == nullptr)
      checker.refuse(fmt::format("the target's module \"{}\" is not loaded", printable(name.module, 80)));
    checker.refuse(fmt::format("the target's \"{}\" is not defined", printable(name.local, 80)));
  }
  return schema;
}

void check_edit(const UpdateChecker& update, const DataNode& value, const DataNode& edit) {
  DataChecker checker(update.modules, update.encoding, {.subject = "an edit's value"}, update.out,
                      update.account);
  const DataNode* target = edit.find_child("target");
  if (target == nullptr) checker.refuse("the edit has no target");
  checker.location = printable(trim(target->text), 300);
  if (!value.holds_members()) checker.refuse("it must hold named members");
  const lysc_node* schema = find_target(update.modules, *target, checker);

  // RFC 8072 has the value hold the target node itself. Some devices send the target's children, and some
  // leave out the module, which XML then takes to be that of the update.
  std::vector<DataNode> members;
  for (const DataNode* child = value.first_child; child != nullptr; child = child->next) {
    update.account.charge(2 * sizeof(DataNode));
    DataNode& member = members.emplace_back(*child);
    if (schema == nullptr || member.name.is_annotation()) continue;
    if (!member.name.module.empty() && (member.name.module != value.name.module || member.sid != 0)) continue;
    member.name.module = schema->module->name;
    member.is_foreign = false;
  }
  const bool holds_target = schema != nullptr && std::ranges::all_of(members, [&](const DataNode& member) {
                              return member.name.is_annotation() || member.name.local == schema->name;
                            });
  if (!holds_target && schema != nullptr && (schema->nodetype & (LYS_CONTAINER | LYS_LIST)) == 0) {
    checker.refuse(fmt::format("it must hold \"{}\" alone", schema->name));
  }
  checker.location_has_node = holds_target;
  std::vector<const DataNode*> nodes;
  nodes.reserve(members.size());
  for (const DataNode& member : members) nodes.push_back(&member);
  // An entry's keys are in the target already.
  checker.check_members(nodes, value, holds_target ? lysc_data_parent(schema) : schema, "", !holds_target);
}

void check_contents(const UpdateChecker& update, const DataNode& contents) {
  DataChecker checker(update.modules, update.encoding, {.subject = "datastore-contents"}, update.out,
                      update.account);
  if (!contents.holds_members()) checker.refuse("it must hold named members");
  checker.check_members(children_of(contents), contents, nullptr, "");
}

}  // namespace

bool UpdateChecker::operator()(const DataNode& node, const DataNode& parent) const {
  const bool is_edit = node.name.local == "value" && parent.name.local == "edit";
  if (!is_edit && (node.name.local != "datastore-contents" || parent.name.local != "push-update"))
    return false;
  out.write("{");
  if (is_edit) {
    check_edit(*this, node, parent);
  } else {
    check_contents(*this, node);
  }
  out.close('}');
  return true;
}

}  // namespace hello::notif::yang

#endif
