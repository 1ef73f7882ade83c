#pragma once

#include <vector>

#include "base/descriptor.hpp"
#include "net/socket.hpp"

namespace hello::net {

/// An edge-triggered epoll set. A descriptor is added once, so that a busy connection costs no system call
/// beyond its reads and writes. A close is reported even when it arrives together with bytes.
class Poller {
 public:
  /// Throws a std::system_error if there is no descriptor left.
  Poller();

  /// Readable while any watched descriptor has an event.
  int descriptor() const { return epoll_.get(); }

  /// Has the contract of `Socket::watch`.
  [[nodiscard]] int watch(int fd, Watcher& watcher, bool for_writing_too);
  /// Call this just before closing `fd`. Its watcher hears nothing more, even of events already fetched.
  void forget(int fd);

  /// Waits at most `timeout_ms` for events, and calls their watchers.
  void dispatch(int timeout_ms);

 private:
  struct Entry {
    Watcher* watcher = nullptr;
    std::uint32_t generation = 0;  ///< Tells apart the successive owners of one descriptor number.
  };

  Descriptor epoll_;
  std::vector<Entry> entries_;  ///< By descriptor.
};

}  // namespace hello::net
