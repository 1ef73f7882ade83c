#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "notif/yang/context.hpp"

namespace hello::notif::yang {

/// The constraints of notifications that need libyang's XPath: `must`, `when`, `leafref` and `unique`.
///
/// Those that refer to the publisher's datastore, which a collector does not have, are switched off in the
/// compiled modules. libyang has no option for this, and stops at the first error, so ignoring those errors
/// would hide real ones. Add no module while this exists.
class Constraints {
 public:
  explicit Constraints(Context& context);
  Constraints(const Constraints&) = delete;
  Constraints& operator=(const Constraints&) = delete;
  ~Constraints();

  /// Whether any that are still on belong to this notification.
  bool apply_to(const lysc_node& notification) const { return constrained_.contains(&notification); }

  /// Whether each instance of `node` has libyang go through the entries of a list or leaf-list.
  bool search_from(const lysc_node& node) const { return searching_.contains(&node); }

 private:
  void visit(lysc_node& node);
  void visit_type(const lysc_node& node, lysc_type& type);
  /// Notes an expression of `node`, unless it names something outside the notification. Then returns false.
  bool keep(const lysc_node& node, const lysc_node* context, const lyxp_expr* expression,
            const lysc_prefix* prefixes);
  void allow_absence(lysc_node& node);

  template <typename Value>
  void replace(Value& place, Value value);

  lyxp_expr* always_true_ = nullptr;
  std::vector<std::function<void()>> undo_;  ///< libyang frees what was replaced, so it is put back.
  std::unordered_set<const lysc_node*> constrained_;
  std::unordered_set<const lysc_node*> searching_;
};

}  // namespace hello::notif::yang
