#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/clock.hpp"

namespace hello::net {

/// Reads are this small unless more is expected, to bound what must be kept for a reader that pauses.
constexpr std::size_t kUsualRead = std::size_t{20} * 1024;

/// One read or write of a socket.
struct Transfer {
  int fd = -1;
  std::span<char> bytes;
  ssize_t result = 0;  ///< How many of them moved, or minus an errno.
};

/// What has changed on a descriptor.
struct Readiness {
  bool readable = false;
  bool writable = false;
  bool peer_closed = false;              ///< A close or a reset follows whatever is still unread.
  const Transfer* read_ahead = nullptr;  ///< The read that the loop has already made for the watcher, if any.
};

/// Hears from an event loop when a socket or another descriptor is ready.
class Watcher {
 public:
  virtual void on_ready(Readiness readiness) = 0;

  /// Whether the loop may read the socket, together with others, before it calls `on_ready`.
  virtual bool wants_read_ahead() const { return false; }

  /// After `Socket::hold_output`, the loop asks for the bytes. If there are any, it sends them and reports
  /// what `Socket::send` would have returned. Neither function may close a socket.
  virtual std::string_view release_output() { return {}; }
  virtual void on_released_output_sent(ssize_t /*result*/) {}

 protected:
  ~Watcher() = default;
};

/// One end of a non-blocking connection, in the kernel or in memory. Destroying it closes it, and its watcher
/// is not called again.
class Socket {
 public:
  virtual ~Socket() = default;

  /// Reports what the socket is ready for now, and after that each change. Bytes that stay unread are not
  /// reported twice, so read until the socket is empty. Room to write is reported only if asked for. Returns
  /// 0, or an errno if the loop cannot watch the socket.
  [[nodiscard]] virtual int watch(Watcher& watcher, bool for_writing_too) = 0;

  /// Empty while connecting. Afterwards 0, or the errno of the failure.
  virtual std::optional<int> connect_result() = 0;

  /// Returns how many bytes came, 0 at the end, or minus an errno.
  virtual ssize_t receive(std::span<char> space) = 0;

  /// Has the kernel note when each packet arrives.
  virtual void stamp_arrivals() {}
  /// Like `receive`. If it was noted when the last of the bytes arrived, it sets `arrival` to that time. In
  /// doubt it gives a later one.
  virtual ssize_t receive_stamped(std::span<char> space, TimePoint& /*arrival*/) { return receive(space); }

  /// Sends both in one call. Returns how many bytes left, or minus an errno. With `before_close` the last of
  /// them are held back, to share a packet with the close.
  virtual ssize_t send(std::string_view first, std::string_view second, bool before_close) = 0;

  /// Asks the loop to send the watcher's output together with that of other sockets, before it
  /// sleeps. Returns false if it will not.
  virtual bool hold_output() { return false; }

  /// How many of the bytes sent the peer has yet to acknowledge.
  virtual std::uint64_t unacknowledged() const = 0;

  /// Tells the peer that no more bytes follow. Reading goes on.
  virtual void end_output() = 0;

  /// Makes the destructor reset the connection, and drop what has not left.
  virtual void reset_on_close() = 0;
};

}  // namespace hello::net
