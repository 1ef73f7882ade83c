#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/descriptor.hpp"

namespace hello::load::replay {

/// A file without a name in the temporary folder, for what would not fit in memory. Failures are UsageErrors.
class ScratchFile {
 public:
  ScratchFile();

  void append(std::span<const std::byte> bytes);
  /// Call it between the last `append` and the first `read`.
  void flush();
  std::uint64_t size() const { return size_; }

  /// Any number of threads may read at once.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  Descriptor file_;
  std::string unwritten_;
  std::uint64_t size_ = 0;
};

}  // namespace hello::load::replay
