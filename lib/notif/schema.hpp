#pragma once

#include <memory>
#include <string>

#include "notif/media_type.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// A set of YANG modules. Threads may share one.
class Schema {
 public:
  virtual ~Schema() = default;

  /// Throws a Refusal that names the failing node, unless the notification's documents conform.
  virtual void check(const Notification& notification, Encoding encoding) const = 0;

  virtual std::size_t module_count() const = 0;
};

/// Loads every `.yang` file under `folder`, with all features on. Throws a UsageError that names the file at
/// fault, or says that this build has no libyang.
std::shared_ptr<const Schema> load_schema(const std::string& folder);

}  // namespace hello::notif
