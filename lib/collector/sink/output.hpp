#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace hello::sink {

/// Somewhere to put lines. For one thread, which any method may block.
class Output {
 public:
  virtual ~Output() = default;

  /// Stores whole lines and returns nothing, or returns the problem. A file is then left as it was.
  virtual std::string append(std::string_view lines) = 0;

  /// After a failure: whether appending `size` bytes is likely to work now.
  virtual bool has_recovered(std::size_t size) = 0;

  virtual void reopen() {}
};

/// Written, but not synced.
std::unique_ptr<Output> standard_output();

/// Locks the file, moves a torn last line to `path`.torn, and syncs every append. A pipe or a device is only
/// written to. Throws a StartError if another process has the lock, and otherwise a UsageError.
std::unique_ptr<Output> open_record_file(const std::string& path);

}  // namespace hello::sink
