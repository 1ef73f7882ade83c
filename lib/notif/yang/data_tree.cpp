#include "notif/yang/data_tree.hpp"

#include "base/text.hpp"

namespace hello::notif::yang {

bool DataNode::holds_members() const {
  return kind == Kind::kObject || (kind == Kind::kElement && trim(text).empty());
}

std::string_view DataTree::copy(std::string_view text) {
  auto* bytes = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  bytes[text.copy(bytes, text.size())] = '\0';
  return {bytes, text.size()};
}

}  // namespace hello::notif::yang
