#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/descriptor.hpp"
#include "base/units.hpp"
#include "collector/udp_notif/source.hpp"
#include "net/endpoint.hpp"

namespace hello::server::udp_notif {

/// A bound UDP socket that is read in batches and never blocks.
class Socket {
 public:
  static constexpr std::size_t kBatchSize = 64;
  static constexpr std::size_t kWantedBufferSize = 32 * kMiB;

  /// Binds `port` on the address of `host`. Throws a StartError.
  Socket(const net::Endpoint& host, std::uint16_t port);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  int descriptor() const { return fd_.get(); }
  const net::Endpoint& endpoint() const { return endpoint_; }
  /// What the kernel granted of `kWantedBufferSize`.
  std::size_t buffer_size() const;

  /// Reads a batch, and returns how many datagrams it has. They last until the next call.
  std::size_t receive();
  std::string_view bytes(std::size_t index) const {
    return {(*space_)[index].data(), headers_[index].msg_len};
  }
  Source source(std::size_t index) const;

  /// How many datagrams the kernel has dropped since the last call.
  std::uint32_t take_drops();

  /// Has the kernel drop, and count, all that comes from now on. What is queued can still be read.
  void drop_further_datagrams();

 private:
  /// Room for the largest datagram. The odd size keeps the buffers from competing for the same cache lines.
  using Space = std::array<std::array<char, 64 * kKiB + 320>, kBatchSize>;

  Descriptor fd_;
  net::Endpoint endpoint_;
  std::unique_ptr<Space> space_{new Space};
  std::array<mmsghdr, kBatchSize> headers_{};
  std::array<iovec, kBatchSize> vectors_{};
  std::array<sockaddr_in6, kBatchSize> sources_{};
  std::uint32_t drops_ = 0;
};

}  // namespace hello::server::udp_notif
