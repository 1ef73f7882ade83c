#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "notif/memory_account.hpp"

struct z_stream_s;

namespace hello::notif {

/// Inflates gzip bodies, reusing zlib's memory.
class Inflater {
 public:
  Inflater();
  ~Inflater();

  /// Replaces `out`. Throws a Refusal for damaged data, and as soon as the result passes `limit`.
  void inflate(std::string_view compressed, std::size_t limit, std::string& out, MemoryAccount& account);

 private:
  std::unique_ptr<z_stream_s> stream_;
};

inline bool looks_gzipped(std::string_view body) {
  return body.starts_with("\x1f\x8b");
}

}  // namespace hello::notif
