#pragma once

#include <map>
#include <string>

#include "base/clock.hpp"

namespace hello::study {

/// The files that the runs of a study have read, each with a digest of what it held then. Paths are as the
/// runs gave them, so a relative one is checked where the next run would look for it.
class Inputs {
 public:
  /// Throws a UsageError if `record` is missing or damaged, or if a file that it lists has changed.
  static Inputs unchanged_since(const std::string& record);

  /// Adds a file that was read at some time after `since`.
  void add(const std::string& path, WallTime since);

  /// Only its owner can read the record, since the digest of a file would confirm a guess at a password in
  /// it.
  void save(const std::string& record) const;

 private:
  std::map<std::string, std::string> digests_;
};

}  // namespace hello::study
