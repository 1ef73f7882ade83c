#pragma once

#include <memory>

#include "server/shared_value.hpp"

namespace hello::server {

struct Settings;

namespace stubs {
class StubSet;
}

/// The stubs of `--stubs`, for all event loops.
class Stubs {
 public:
  using Current = SharedValue<std::shared_ptr<const stubs::StubSet>>;

  /// `settings` must outlive it. Throws a UsageError.
  explicit Stubs(const Settings& settings);

  /// Reads the files again, which also restarts every scenario. If it throws a UsageError, nothing has
  /// changed.
  void reload();

  const Current& current() const { return current_; }

 private:
  const Settings& settings_;
  Current current_;
};

}  // namespace hello::server
