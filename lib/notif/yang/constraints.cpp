#if HELLO_WITH_YANG

#include "notif/yang/constraints.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/errors.hpp"
#include "base/regex.hpp"
#include "notif/yang/leafrefs.hpp"

namespace hello::notif::yang {
namespace {

// libyang compiles expressions and types only as part of a module.
constexpr const char* kTruthModule = R"yang(module hello-always-true {
  namespace "urn:hello:always-true";
  prefix t;
  leaf truth { type string; must "true()"; }
  leaf reference { type leafref { path "../truth"; } }
})yang";

const lysc_node* nearest(const lysc_node* node, unsigned types) {
  while (node != nullptr && (node->nodetype & types) == 0) node = node->parent;
  return node;
}

/// Whether an expression of `node` that names `atoms` goes through all the entries of a list. It does not if
/// it only climbs to the entry that `node` is in.
bool searches(const lysc_node& node, std::span<lysc_node*> atoms, std::string_view expression) {
  if (expression.find("::") != std::string_view::npos || expression.find("//") != std::string_view::npos)
    return true;
  return std::ranges::any_of(atoms, [&](const lysc_node* atom) {
    if ((atom->nodetype & (LYS_LIST | LYS_LEAFLIST)) == 0) return false;
    const lysc_node* ancestor = &node;
    while (ancestor != nullptr && ancestor != atom) ancestor = ancestor->parent;
    if (ancestor == nullptr) return true;
    if (std::ranges::find(atoms, lysc_data_parent(atom)) == atoms.end()) return false;
    // Having climbed above the list, it can come down into it again only by its name or a wildcard.
    return expression.find(atom->name) != std::string_view::npos ||
           expression.find('*') != std::string_view::npos;
  });
}

/// libyang 2.1 crashes on `mod` by zero, on `deref` of what is no leafref, and on the root as an argument.
bool can_crash(std::string_view expression) {
  static const Regex kRisky(R"([\s)\]'"]mod[\s(]|deref\s*\(|(value|set|from|self)\s*\(\s*/\s*[,)])");
  return kRisky.occurs_in(expression);
}

}  // namespace

template <typename Value>
void Constraints::replace(Value& place, Value value) {
  undo_.emplace_back([&place, original = std::exchange(place, value)] { place = original; });
}

Constraints::Constraints(Context& context) {
  if (!context.parse(kTruthModule) || !context.compile())
    throw UsageError("libyang rejects a built-in module: " + context.take_error());
  const auto& truth = *reinterpret_cast<lysc_node_leaf*>(
      ly_ctx_get_module_implemented(context.get(), "hello-always-true")->compiled->data);
  always_true_ = truth.musts->cond;
  mend_leafrefs(context, reinterpret_cast<lysc_type_leafref&>(type_of(*truth.next)));

  context.for_each_node([this](lysc_node& node) {
    if (nearest(&node, LYS_NOTIF) != nullptr) visit(node);
  });
  context.forget_errors();
}

Constraints::~Constraints() {
  for (auto undo = undo_.rbegin(); undo != undo_.rend(); ++undo) (*undo)();
}

void Constraints::visit(lysc_node& node) {
  for (lysc_must& must : items(lysc_node_musts(&node))) {
    if (!keep(node, &node, must.cond, must.prefixes)) replace(must.cond, always_true_);
  }
  for (lysc_when* when : items(lysc_node_when(&node))) {
    if (when->cond != always_true_ && keep(node, when->context, when->cond, when->prefixes)) continue;
    replace(when->cond, always_true_);
    allow_absence(node);
  }
  if ((node.nodetype & LYD_NODE_TERM) != 0) visit_type(node, type_of(node));
  if (node.nodetype == LYS_LIST && reinterpret_cast<lysc_node_list&>(node).uniques != nullptr) {
    constrained_.insert(nearest(&node, LYS_NOTIF));
  }
}

void Constraints::visit_type(const lysc_node& node, lysc_type& type) {
  if (type.basetype == LY_TYPE_INST) {
    reinterpret_cast<lysc_type_instanceid&>(type).require_instance = 0;
  } else if (type.basetype == LY_TYPE_LEAFREF) {
    auto& reference = reinterpret_cast<lysc_type_leafref&>(type);
    if (reference.require_instance != 0 && !keep(node, &node, reference.path, reference.prefixes)) {
      reference.require_instance = 0;
    }
  } else if (type.basetype == LY_TYPE_UNION) {
    for (lysc_type* member : items(reinterpret_cast<lysc_type_union&>(type).types)) visit_type(node, *member);
  }
}

bool Constraints::keep(const lysc_node& node, const lysc_node* context, const lyxp_expr* expression,
                       const lysc_prefix* prefixes) {
  if (can_crash(lyxp_get_expr(expression))) return false;
  ly_set* found = nullptr;
  if (lys_find_expr_atoms(context, node.module, expression, prefixes, 0, &found) != LY_SUCCESS) return false;
  const std::span atoms(found->snodes, found->count);
  const lysc_node* notification = nearest(&node, LYS_NOTIF);
  const bool is_inside = std::ranges::all_of(
      atoms, [&](const lysc_node* atom) { return nearest(atom, LYS_NOTIF) == notification; });
  if (is_inside) constrained_.insert(notification);
  // Every entry counts, since libyang also evaluates the expressions of defaults and absent nodes.
  if (is_inside && searches(node, atoms, lyxp_get_expr(expression))) {
    searching_.insert(nearest(&node, LYS_LEAFLIST | LYS_LIST | LYS_NOTIF));
  }
  ly_set_free(found, nullptr);
  return is_inside;
}

/// A waived `when` may be false in truth. So libyang must neither ask for the node nor make it up.
void Constraints::allow_absence(lysc_node& node) {
  node.flags &= static_cast<std::uint16_t>(~LYS_MAND_TRUE);
  if (node.nodetype == LYS_CONTAINER) node.flags |= LYS_PRESENCE;
  if (node.nodetype == LYS_LEAF) replace<lyd_value*>(reinterpret_cast<lysc_node_leaf&>(node).dflt, nullptr);
  if (node.nodetype == LYS_LIST) reinterpret_cast<lysc_node_list&>(node).min = 0;
  if (node.nodetype == LYS_LEAFLIST) {
    auto& leaf_list = reinterpret_cast<lysc_node_leaflist&>(node);
    leaf_list.min = 0;
    replace<lyd_value**>(leaf_list.dflts, nullptr);
  }
  if (node.nodetype == LYS_CHOICE) reinterpret_cast<lysc_node_choice&>(node).dflt = nullptr;
  if (node.nodetype == LYS_CASE) {
    auto& choice = *reinterpret_cast<lysc_node_choice*>(node.parent);
    if (choice.dflt == reinterpret_cast<lysc_node_case*>(&node)) choice.dflt = nullptr;
  }
}

}  // namespace hello::notif::yang

#endif
