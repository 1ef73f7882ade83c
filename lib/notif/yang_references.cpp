#if HELLO_WITH_YANG

#include "notif/yang_references.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace hello::notif {
namespace {

// libyang compiles expressions only as part of a module.
constexpr const char* kTruthModule = R"yang(module hello-always-true {
  namespace "urn:hello:always-true";
  prefix t;
  container truth { must "true()"; }
})yang";

template <typename Item>
std::span<Item> items(Item* array) {
  return {array, static_cast<std::size_t>(LY_ARRAY_COUNT(array))};
}

const lysc_node* notification_around(const lysc_node* node) {
  while (node != nullptr && node->nodetype != LYS_NOTIF) node = node->parent;
  return node;
}

/// Whether `expression`, which belongs to `node`, names anything outside that node's notification.
bool looks_outside(const lysc_node& node, const lysc_node* context, const lyxp_expr* expression,
                   const lysc_prefix* prefixes) {
  ly_set* atoms = nullptr;
  if (lys_find_expr_atoms(context, node.module, expression, prefixes, 0, &atoms) != LY_SUCCESS) return true;
  const bool outside = std::ranges::any_of(
      std::span(atoms->snodes, atoms->count),
      [&](const lysc_node* atom) { return notification_around(atom) != notification_around(&node); });
  ly_set_free(atoms, nullptr);
  return outside;
}

}  // namespace

WaivedReferences::WaivedReferences(YangContext& context) {
  always_true_ = lysc_node_musts(context.add(kTruthModule, "built-in module").compiled->data)->cond;
  const auto visitor = [](lysc_node* node, void* self, ly_bool* /*skip_children*/) {
    if (notification_around(node) != nullptr) static_cast<WaivedReferences*>(self)->visit(*node);
    return LY_SUCCESS;
  };
  std::uint32_t index = 0;
  while (const lys_module* module = ly_ctx_get_module_iter(context.get(), &index)) {
    if (module->compiled != nullptr) lysc_module_dfs_full(module, visitor, this);
  }
  context.forget_errors();
}

WaivedReferences::~WaivedReferences() {
  for (const auto& [place, original] : replaced_) *place = original;
}

void WaivedReferences::visit(lysc_node& node) {
  for (lysc_must& must : items(lysc_node_musts(&node))) {
    if (looks_outside(node, &node, must.cond, must.prefixes)) waive_condition(must.cond);
  }
  for (lysc_when* when : items(lysc_node_when(&node))) {
    if (when->cond != always_true_ && !looks_outside(node, when->context, when->cond, when->prefixes))
      continue;
    waive_condition(when->cond);
    // The condition may be false in truth, and then the node is rightly absent.
    node.flags &= static_cast<std::uint16_t>(~LYS_MAND_TRUE);
  }
  if (node.nodetype == LYS_LEAF) waive_type(node, *reinterpret_cast<lysc_node_leaf&>(node).type);
  if (node.nodetype == LYS_LEAFLIST) waive_type(node, *reinterpret_cast<lysc_node_leaflist&>(node).type);
}

void WaivedReferences::waive_type(const lysc_node& node, lysc_type& type) {
  if (type.basetype == LY_TYPE_INST) {
    reinterpret_cast<lysc_type_instanceid&>(type).require_instance = 0;
  } else if (type.basetype == LY_TYPE_LEAFREF) {
    auto& reference = reinterpret_cast<lysc_type_leafref&>(type);
    if (looks_outside(node, &node, reference.path, reference.prefixes)) reference.require_instance = 0;
  } else if (type.basetype == LY_TYPE_UNION) {
    for (lysc_type* member : items(reinterpret_cast<lysc_type_union&>(type).types)) waive_type(node, *member);
  }
}

void WaivedReferences::waive_condition(lyxp_expr*& condition) {
  if (condition != always_true_) replaced_.emplace_back(&condition, std::exchange(condition, always_true_));
}

}  // namespace hello::notif

#endif
