#pragma once

#include <memory>
#include <string_view>

#include "notif/memory_account.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// Reads JSON bodies, reusing its memory.
class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  /// `text` is UTF-8 with no byte-order mark. Throws a Refusal that gives the line and column.
  void read(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account);

  /// Gives back the memory that a large body needed.
  void shrink();

 private:
  struct Parser;

  /// Reads with simdjson. False if that refuses the text, which leaves the verdict to `scan_json`.
  bool read_with_simdjson(std::string_view text, Wanted wanted, Notification& out);

  std::unique_ptr<Parser> parser_;
};

}  // namespace hello::notif
