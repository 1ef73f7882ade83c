#include "notif/yang/data_tree.hpp"

#include "base/text.hpp"

namespace hello::notif::yang {

bool DataNode::holds_members() const {
  return kind == Kind::kObject || (kind == Kind::kElement && trim(text).empty());
}

const DataNode* DataNode::find_child(std::string_view local) const {
  const DataNode* child = first_child;
  while (child != nullptr && child->name.local != local) child = child->next;
  return child;
}

const XmlPrefix* DataNode::find_prefix(std::string_view prefix) const {
  const XmlPrefix* known = prefixes;
  while (known != nullptr && (known->prefix == nullptr || prefix != known->prefix)) known = known->next;
  return known;
}

std::string_view DataTree::copy(std::string_view text) {
  auto* bytes = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  bytes[text.copy(bytes, text.size())] = '\0';
  return {bytes, text.size()};
}

}  // namespace hello::notif::yang
