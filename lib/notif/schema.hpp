#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "notif/media_type.hpp"
#include "notif/memory_account.hpp"
#include "notif/notification.hpp"
#include "notif/sid_names.hpp"

namespace hello::notif {

/// Thrown when an event's `must`, `when` and `leafref` would take too long to evaluate.
struct TooCostly : Refusal {
  explicit TooCostly(const std::string& message) : Refusal(message, Kind::kTooLarge) {}
};

/// A set of YANG modules. Threads may share one.
class Schema {
 public:
  struct Input {
    std::string_view body;  ///< Well formed, with a good envelope. Text is UTF-8.
    Encoding encoding = Encoding::kJson;
    std::uint64_t max_steps = 0;  ///< How many nodes the event's XPath expressions may visit in all.
  };

  virtual ~Schema() = default;

  /// Returns the whole notification as RFC 7951 JSON, or throws a Refusal that names the failing node. Either
  /// way it corrects `event_module`, which XML's namespace only hints at.
  virtual std::string check(const Input& input, std::string& event_module, MemoryAccount& account) const = 0;

  virtual const SidItems& sids() const = 0;
  virtual std::size_t module_count() const = 0;
  /// A line for each file that was left out: its path, and why.
  virtual const std::vector<std::string>& skipped() const = 0;
  /// A line for each pattern that is not checked: its place, and why.
  virtual const std::vector<std::string>& waived() const = 0;
};

/// Throws what `load_schema` would for a folder that has no `.yang` file, or a build that has no libyang.
void check_schema_folder(const std::string& folder);

/// Loads the `.yang` and `.sid` files under `folder`, with all features on, and skips those that cannot be
/// used. Throws a UsageError if no module loads, if this build has no libyang, or soon after `stop` is
/// requested.
std::shared_ptr<const Schema> load_schema(const std::string& folder, const std::stop_token& stop = {});

}  // namespace hello::notif
