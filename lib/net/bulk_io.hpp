#pragma once

#include <memory>
#include <span>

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

}  // namespace hello::net
