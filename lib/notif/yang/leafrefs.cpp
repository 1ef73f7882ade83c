#if HELLO_WITH_YANG

#include "notif/yang/leafrefs.hpp"

#include <unordered_map>

namespace hello::notif::yang {
namespace {

struct LeafrefMender {
  /// False if `type` is one of those that led here.
  bool follow(lysc_type& type) {
    if (type.basetype != LY_TYPE_UNION && type.basetype != LY_TYPE_LEAFREF) return true;
    if (const auto [known, is_new] = is_done.try_emplace(&type, false); !is_new) return known->second;
    if (type.plugin == nullptr) type.plugin = model.plugin;
    if (type.basetype == LY_TYPE_UNION) {
      for (lysc_type* member : items(reinterpret_cast<lysc_type_union&>(type).types)) {
        // Unions can share a member, so a circle can also close here.
        if (!follow(*member)) redirect(*member);
      }
    } else if (lysc_type* target = reinterpret_cast<lysc_type_leafref&>(type).realtype;
               target != nullptr && !follow(*target)) {
      redirect(type);
    }
    return is_done[&type] = true;
  }

  void redirect(lysc_type& leafref) {
    auto& reference = reinterpret_cast<lysc_type_leafref&>(leafref);
    --reference.realtype->refcount;  // Its own leaf still holds it.
    reference.realtype = model.realtype;
    ++model.realtype->refcount;
    reference.require_instance = 0;
  }

  const lysc_type_leafref& model;
  std::unordered_map<const lysc_type*, bool> is_done{};
};

}  // namespace

void mend_leafrefs(const Context& context, const lysc_type_leafref& model) {
  LeafrefMender mender{model};
  context.for_each_node([&](const lysc_node& node) {
    if ((node.nodetype & LYD_NODE_TERM) != 0) mender.follow(type_of(node));
  });
}

}  // namespace hello::notif::yang

#endif
