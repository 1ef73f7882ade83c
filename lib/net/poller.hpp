#pragma once

#include <sys/epoll.h>

#include <boost/scope_exit.hpp>
#include <memory>
#include <span>
#include <vector>

#include "base/descriptor.hpp"
#include "net/socket.hpp"

struct io_uring;

namespace hello::net {

/// Reads or writes many sockets without blocking. With io_uring that takes one system call. Where the kernel
/// lacks or forbids io_uring, as containers often do, it takes one for each socket, with the same results.
class BulkIo {
 public:
  static constexpr std::size_t kMostTransfers = 32;

  /// Each sets the `result` of every transfer before it returns.
  void receive(std::span<Transfer> transfers);
  void send(std::span<Transfer> transfers);

  /// Sets the ring up at the first call, which must be on the thread that does the transfers: closing a ring
  /// interrupts a blocking system call of the thread that made it.
  bool has_ring();

 private:
  struct RingCloser {
    void operator()(io_uring* ring) const;
  };

  void complete(std::span<Transfer> transfers);

  std::unique_ptr<io_uring, RingCloser> ring_;
  bool ring_tried_ = false;
};

/// An edge-triggered epoll set. A descriptor is added once, so that a busy connection costs no system call
/// beyond its reads and writes. A close is reported even when it arrives together with bytes.
///
/// Sockets that are ready together are handled as a batch: all the reads, then the watchers, then all the
/// sends. That keeps caches and branch predictors warm. Nothing ever waits for a batch to fill.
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

  /// Has the contract of `Socket::hold_output`.
  bool hold_output(int fd);

  /// Waits at most `timeout_ms` for events, and calls their watchers. Returns whether more may be waiting.
  bool dispatch(int timeout_ms);
  /// Calls the watchers of all descriptors that are ready now.
  void catch_up();

  /// Calls `work`, during which watchers may hold their output.
  void batch_output(const auto& work) {
    in_batch_ = true;
    // Also when a watcher throws, or output that is held after that would never leave.
    BOOST_SCOPE_EXIT_ALL(this) {
      in_batch_ = false;
    };
    work();
    send_held_output();
  }

 private:
  /// A descriptor in the low half, and its generation in the high half.
  using Key = std::uint64_t;

  struct Entry {
    Watcher* watcher = nullptr;
    std::uint32_t generation = 0;  ///< Tells apart the successive owners of one descriptor number.
  };

  /// The odd cache line keeps the spaces from all starting in the same few sets of the cache.
  struct ReadSpace {
    char bytes[kUsualRead];
    char stagger[3 * 64];
  };

  Key key_of(int fd) const;
  /// Null if the descriptor has been closed since.
  Watcher* watcher_of(Key key) const;
  void notify(const epoll_event& event, const Transfer* read_ahead) const;
  void handle_batch(std::span<const epoll_event> events);
  void send_held_output();

  Descriptor epoll_;
  std::vector<Entry> entries_;  ///< By descriptor.
  BulkIo bulk_io_;
  std::unique_ptr<ReadSpace[]> read_spaces_{new ReadSpace[BulkIo::kMostTransfers]};
  std::vector<Key> holding_;
  bool in_batch_ = false;
};

}  // namespace hello::net
