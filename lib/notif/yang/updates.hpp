#pragma once

#include "notif/media_type.hpp"
#include "notif/yang/json_writer.hpp"
#include "notif/yang/modules.hpp"

namespace hello::notif::yang {

/// Checks and writes the data that the updates of YANG-Push (RFC 8641) carry. An update holds whatever part
/// of a datastore its filter selects, so mandatory nodes and XPath constraints do not apply.
struct UpdateChecker {
  /// If `node` is an update's `datastore-contents` or an edit's `value`, it writes that value and returns
  /// true. Throws a Refusal.
  bool operator()(const DataNode& node, const DataNode& parent) const;

  const Modules& modules;
  Encoding encoding;
  JsonWriter& out;
  MemoryAccount& account;
};

}  // namespace hello::notif::yang
