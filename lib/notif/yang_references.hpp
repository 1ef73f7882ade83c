#pragma once

#include <utility>
#include <vector>

#include "notif/yang_context.hpp"

namespace hello::notif {

/// Switches off every constraint by which a notification refers to the publisher's datastore, which a
/// collector does not have: `require-instance`, `must` and `when`. libyang has no option for this, and stops
/// at the first error, so ignoring those errors would hide real ones. Add no module while this exists.
class WaivedReferences {
 public:
  explicit WaivedReferences(YangContext& context);
  WaivedReferences(const WaivedReferences&) = delete;
  WaivedReferences& operator=(const WaivedReferences&) = delete;
  ~WaivedReferences();

 private:
  void visit(lysc_node& node);
  void waive_type(const lysc_node& node, lysc_type& type);
  void waive_condition(lyxp_expr*& condition);

  lyxp_expr* always_true_ = nullptr;
  std::vector<std::pair<lyxp_expr**, lyxp_expr*>> replaced_;  ///< libyang frees the originals.
};

}  // namespace hello::notif
