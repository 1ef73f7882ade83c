#pragma once

#include <optional>
#include <string>
#include <string_view>

// A line of the spool is a checksum, a key and a record, with a space after each of the first two.

namespace hello::sink {

struct SpoolLine {
  std::string_view key;
  std::string_view record;

  /// Empty if the line has changed since it was written.
  static std::optional<SpoolLine> parse(std::string_view line);

  /// Replaces `out` by the checksum and the key.
  void write_head(std::string& out) const;
};

}  // namespace hello::sink
