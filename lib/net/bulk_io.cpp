#include "net/poller.hpp"

#include <liburing.h>

#include <system_error>
#include <utility>

#include "net/system_socket.hpp"

namespace hello::net {

void BulkIo::RingCloser::operator()(io_uring* ring) const {
  io_uring_queue_exit(ring);
  delete ring;
}

bool BulkIo::has_ring() {
  if (!std::exchange(ring_tried_, true)) {
    auto ring = std::make_unique<io_uring>();
    // The flag came with Linux 5.18, so older kernels, whose io_uring is less mature, do without.
    if (io_uring_queue_init(kMostTransfers, ring.get(), IORING_SETUP_SUBMIT_ALL) == 0)
      ring_.reset(ring.release());
    // A sandbox may let a ring be made, and still forbid its use.
    if (ring_ && io_uring_enter(ring_->ring_fd, 0, 0, 0, nullptr) < 0) ring_.reset();
  }
  return ring_ != nullptr;
}

void BulkIo::receive(std::span<Transfer> transfers) {
  if (transfers.size() < 2 || !has_ring()) {
    for (Transfer& each : transfers) each.result = receive_from(each.fd, each.bytes);
    return;
  }
  for (Transfer& each : transfers) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    io_uring_prep_recv(entry, each.fd, each.bytes.data(), each.bytes.size(), MSG_DONTWAIT);
    io_uring_sqe_set_data(entry, &each);
  }
  complete(transfers);
}

void BulkIo::send(std::span<Transfer> transfers) {
  if (transfers.size() < 2 || !has_ring()) {
    for (Transfer& each : transfers)
      each.result = send_to(each.fd, {each.bytes.data(), each.bytes.size()}, 0);
    return;
  }
  for (Transfer& each : transfers) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    io_uring_prep_send(entry, each.fd, each.bytes.data(), each.bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    io_uring_sqe_set_data(entry, &each);
  }
  complete(transfers);
}

void BulkIo::complete(std::span<Transfer> transfers) {
  const auto count = static_cast<unsigned>(transfers.size());
  while (io_uring_cq_ready(ring_.get()) < count) {
    const int error = -io_uring_submit_and_wait(ring_.get(), count);
    if (error > 0 && error != EINTR && error != EAGAIN)
      throw std::system_error(error, std::generic_category(), "io_uring");
  }
  unsigned position = 0;
  const io_uring_cqe* completion = nullptr;
  io_uring_for_each_cqe(ring_.get(), position, completion) {
    static_cast<Transfer*>(io_uring_cqe_get_data(completion))->result = completion->res;
  }
  io_uring_cq_advance(ring_.get(), count);
}

}  // namespace hello::net
