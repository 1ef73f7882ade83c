#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/units.hpp"
#include "net/tls_context.hpp"

namespace hello::http {

struct ServerSettings {
  std::string address = "127.0.0.1";
  std::uint16_t port = 8080;  ///< 0 picks one.
  unsigned threads = 1;
  std::optional<net::TlsServerSettings> tls;

  std::uint64_t max_body_size = 16 * kMiB;
  std::uint64_t max_buffered_size = 512 * kMiB;
  std::uint64_t max_connections = 0;  ///< 0 for what the descriptor limit allows.

  Duration header_timeout = std::chrono::seconds(30);
  Duration idle_timeout = std::chrono::seconds(75);

  std::string unix_socket;  ///< If not empty, the path to listen on in place of the address and port.

  /// The part of `max_buffered_size` that is set aside for buffers kept for reuse.
  std::uint64_t spare_buffer_size() const { return max_buffered_size / 8; }
  /// The cause of a 503 for a request that does not fit in `max_buffered_size` at present.
  std::string no_memory_cause() const {
    return "the server holds all that --max_buffered_size (" + format_size(max_buffered_size) +
           ") allows; try again";
  }
};

inline constexpr std::uint32_t kMaxRequestHeaderSize = 32 * kKiB;
inline constexpr std::size_t kMaxRequestFields = 1000;
inline constexpr std::size_t kMaxPipelinedRequests = 1024;
inline constexpr std::uint32_t kMaxConcurrentStreams = 128;

/// After an early refusal, this much of a body is read and dropped to keep the connection usable.
inline constexpr std::uint64_t kMaxDiscardedSize = 64 * kMiB;

}  // namespace hello::http
