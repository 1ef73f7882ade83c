#if HELLO_WITH_YANG

#include "notif/yang/data_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace hello::notif::yang {
namespace {

using Kind = DataNode::Kind;

constexpr std::size_t kShownLength = 80;
/// Bytes that remembering one entry of a list takes, besides its keys.
constexpr std::size_t kEntryOverhead = 112;

bool is_list(const lysc_node& schema) {
  return (schema.nodetype & (LYS_LIST | LYS_LEAFLIST)) != 0;
}

}  // namespace

void DataChecker::refuse(std::string_view cause) const {
  std::string path = location;
  const lys_module* module = nullptr;
  std::span steps(path_);
  if (location_has_node && !steps.empty()) {
    module = steps.front().schema->module;
    steps = steps.subspan(1);
  }
  for (const auto& [schema, node] : steps) {
    path += '/';
    if (std::exchange(module, schema->module) != schema->module) path.append(module->name) += ':';
    path += schema->name;
    for (const lysc_node* key = lysc_node_child(schema); lysc_is_key(key); key = key->next) {
      const DataNode* value = node->find_child(key->name);
      if (value != nullptr) path += fmt::format("[{}='{}']", key->name, printable(value->text, kShownLength));
    }
  }
  if (cause.ends_with('.')) cause.remove_suffix(1);
  throw Refusal(fmt::format("{} does not fit the YANG modules: {}{}{}", rules_.subject, cause,
                            path.empty() ? "" : ", at ", path));
}

void DataChecker::require(const std::string& fault) const {
  if (!fault.empty()) refuse(fault);
}

void DataChecker::check_members(Nodes nodes, const DataNode& holder, const lysc_node* parent,
                                std::string_view module, bool needs_keys) {
  std::vector<const DataNode*> unchecked;
  const Members members = group(nodes, parent, unchecked);
  write_members(members, unchecked, holder, module, needs_keys);
}

const lysc_node& DataChecker::resolve(const DataNode& node, const lysc_node* parent) const {
  const lysc_node* schema = node.is_foreign ? nullptr : modules_.find_child(parent, node.name);
  const unsigned forbidden = LYS_RPC | LYS_ACTION | (rules_.is_event ? 0 : LYS_NOTIF);
  if (schema != nullptr && (schema->nodetype & forbidden) == 0 &&
      (node.sid == 0 || modules_.find_sid(node.sid) == schema)) {
    return *schema;
  }
  const std::string name = printable(node.name.local, kShownLength);
  const std::string module = printable(node.name.module, kShownLength);
  if (node.sid != 0 && module.empty()) refuse(fmt::format("SID {} is in no .sid file", node.sid));
  if (node.is_foreign)
    refuse(fmt::format(R"(no loaded module has the namespace of "{}", which ends in "{}")", name, module));
  if (!module.empty() && modules_.find_module(node.name.module) == nullptr) {
    refuse(fmt::format(R"(the module "{}" of "{}" is not loaded)", module, name));
  }
  if (module.empty() && parent == nullptr) refuse(fmt::format("\"{}\" names no module", name));
  refuse(fmt::format("\"{}\"{} is not defined here", name,
                     node.sid != 0 ? fmt::format(" (SID {})", node.sid) : ""));
}

Members DataChecker::group(Nodes nodes, const lysc_node* parent,
                           std::vector<const DataNode*>& unchecked) const {
  Members members;
  for (const DataNode* node : nodes) {
    const bool is_extension = rules_.allows_extensions && parent != nullptr &&
                              (node->is_foreign || (!node->name.module.empty() &&
                                                    modules_.find_module(node->name.module) == nullptr));
    if (is_extension || node->name.is_annotation()) {
      unchecked.push_back(node);
      continue;
    }
    const lysc_node& schema = resolve(*node, parent);
    auto member = std::ranges::find(members, &schema, &Member::schema);
    if (member == members.end()) member = members.insert(member, {&schema, {}});
    if (!is_list(schema) || node->kind == Kind::kElement) {
      member->instances.push_back(node);
    } else if (node->kind == Kind::kArray) {
      for (const DataNode* item = node->first_child; item != nullptr; item = item->next)
        member->instances.push_back(item);
    } else {
      refuse(fmt::format("\"{}\" is a list, so its entries must be in an array", schema.name));
    }
  }
  require(find_surplus(members));
  return members;
}

void DataChecker::write_members(const Members& members, Nodes unchecked, const DataNode& holder,
                                std::string_view module, bool needs_keys) {
  for (const Member& member : members) {
    const lysc_node& schema = *member.schema;
    if (member.instances.empty()) continue;
    out_.key({schema.module->name, schema.name}, module);
    if (is_list(schema)) {
      check_entries(member, needs_keys);
    } else {
      check_instance(schema, *member.instances.front(), holder, true);
    }
    out_.write(",");
    if ((schema.nodetype & LYD_NODE_TERM) != 0 && !rules_.is_for_libyang) {
      out_.leaf_annotations(member.instances, module, is_list(schema));
    }
  }
  if (!rules_.is_for_libyang) out_.unchecked_members(unchecked, holder, module, rules_.allows_extensions);
}

void DataChecker::check_entries(const Member& member, bool needs_keys) {
  const lysc_node& schema = *member.schema;
  const bool must_differ = needs_keys && !lysc_is_dup_inst_list(member.schema);
  std::map<std::string, std::uint64_t> counts;  // Ordered, so that no choice of keys can make it slow.
  std::size_t charged = 0;
  out_.write("[");
  for (const DataNode* entry : member.instances) {
    std::string keys = check_instance(schema, *entry, *entry, needs_keys);
    out_.write(",");
    if (!must_differ && !rules_.is_for_libyang) continue;
    charged += kEntryOverhead + keys.size();
    account_.charge(kEntryOverhead + keys.size());
    const std::uint64_t earlier = counts[std::move(keys)]++;
    if (earlier > 0 && must_differ) {
      path_.push_back({&schema, entry});
      refuse(schema.nodetype == LYS_LIST
                 ? "duplicate key"
                 : fmt::format("duplicate value \"{}\"", printable(entry->text, kShownLength)));
    }
    // libyang compares each entry with all the earlier ones that hash alike.
    collisions_ += earlier;
  }
  out_.close(']');
  account_.release(charged);
}

/// Returns what tells an entry from the others: its keys or its value.
std::string DataChecker::check_instance(const lysc_node& schema, const DataNode& node, const DataNode& holder,
                                        bool needs_keys) {
  path_.push_back({&schema, &node});
  ++node_count_;
  if (rules_.is_for_libyang && modules_.constraints().search_from(schema)) ++searches_;
  std::string keys;
  if ((schema.nodetype & LYD_NODE_TERM) != 0) {
    keys = check_leaf(schema, node);
  } else if ((schema.nodetype & LYD_NODE_ANY) == 0) {
    keys = check_inner(schema, node, needs_keys);
  } else if (schema.nodetype == LYS_ANYDATA && !node.holds_members()) {
    refuse("anydata must hold named members");
  } else if (rules_.is_for_libyang) {
    out_.write("{}");
  } else if (!rules_.allows_extensions || !out_.protocol_override(node, holder)) {
    if (schema.nodetype == LYS_ANYDATA && node.first_child == nullptr) {
      out_.write("{}");
    } else {
      out_.unchecked_value(node, schema.module->name, false);
    }
  }
  path_.pop_back();
  return keys;
}

std::string DataChecker::check_inner(const lysc_node& schema, const DataNode& node, bool needs_keys) {
  if (!node.holds_members()) refuse("it must hold named members, not a value or a list");
  const bool was_in_notification = in_notification_;
  if (schema.nodetype == LYS_NOTIF) {
    if (notification_ != nullptr) refuse("an event holds one notification, and this is a second");
    notification_ = &schema;
    in_notification_ = true;
  }
  std::vector<const DataNode*> unchecked;
  const Members members = group(children_of(node), &schema, unchecked);
  out_.write("{");
  if (!rules_.is_for_libyang) out_.own_annotations(node);
  write_members(members, unchecked, node, schema.module->name, true);
  out_.close('}');

  std::string keys;
  for (const lysc_node* key = lysc_node_child(&schema); needs_keys && lysc_is_key(key); key = key->next) {
    const Member* member = find_member(members, key);
    if (member == nullptr) refuse(fmt::format("the entry lacks its key \"{}\"", key->name));
    keys.append(read_value(modules_, encoding_, *key, *member->instances.front()).canonical) += '\0';
  }
  if (in_notification_) require(find_missing(schema, members));
  in_notification_ = was_in_notification;
  return keys;
}

std::string DataChecker::check_leaf(const lysc_node& schema, const DataNode& node) {
  // A subscription's transport and encoding are identities of modules that a folder seldom has.
  if (rules_.allows_extensions && is_foreign_identity(modules_, schema, node)) {
    has_foreign_identity_ = true;
    out_.unchecked_value(node, schema.module->name, /*is_protocol=*/true);
    return std::string(node.text);
  }
  // For the copies of a long value that are made here and in libyang.
  account_.charge(6 * node.text.size());
  Value value = read_value(modules_, encoding_, schema, node);
  if (!value.error.empty() && is_foreign_identity(modules_, schema, node)) {
    refuse(
        fmt::format(R"(the module of the identity "{}" is not loaded)", printable(node.text, kShownLength)));
  }
  require(value.error);
  if (value.form == Value::Form::kString) {
    out_.string(value.text);
  } else {
    out_.write(value.form == Value::Form::kEmpty ? std::string_view("[null]") : value.text);
  }
  account_.release(6 * node.text.size());
  return std::move(value.canonical);
}

}  // namespace hello::notif::yang

#endif
