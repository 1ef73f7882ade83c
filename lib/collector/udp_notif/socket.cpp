#include "collector/udp_notif/socket.hpp"

#include <fmt/format.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <utility>

#include "base/errors.hpp"
#include "net/system_socket.hpp"

namespace hello::server::udp_notif {
namespace {

[[noreturn]] void fail_to_listen(const net::Endpoint& endpoint, int error) {
  const char* hint = error == EADDRINUSE
                         ? "; stop the program that has the port, or choose another --udp_port"
                     : error == EACCES ? "; a --udp_port below 1024 needs privileges"
                                       : "";
  throw StartError(
      fmt::format("cannot listen for UDP-Notif on {}: {}{}", endpoint.text(), errno_text(error), hint));
}

}  // namespace

Socket::Socket(const net::Endpoint& host, std::uint16_t port)
    : fd_(::socket(host.data()->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)), endpoint_(host) {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  reinterpret_cast<sockaddr_in6*>(endpoint_.data())->sin6_port = htons(port);
  if (!fd_) fail_to_listen(endpoint_, errno);
  if (host.is_v6()) net::set_option(fd_.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // The first is cut down to net.core.rmem_max. The second is not, but works only with CAP_NET_ADMIN.
  net::set_option(fd_.get(), SOL_SOCKET, SO_RCVBUF, int{kWantedBufferSize});
  net::set_option(fd_.get(), SOL_SOCKET, SO_RCVBUFFORCE, int{kWantedBufferSize});
  socklen_t size = net::Endpoint::kCapacity;
  if (::bind(fd_.get(), endpoint_.data(), endpoint_.size()) != 0 ||
      ::getsockname(fd_.get(), endpoint_.data(), &size) != 0) {
    fail_to_listen(endpoint_, errno);
  }
  for (std::size_t i = 0; i < kBatchSize; ++i) {
    vectors_[i] = {(*space_)[i].data(), (*space_)[i].size()};
    // The kernel overwrites the address's length, but always with the same one.
    headers_[i].msg_hdr = {.msg_name = &sources_[i],
                           .msg_namelen = sizeof(sockaddr_in6),
                           .msg_iov = &vectors_[i],
                           .msg_iovlen = 1};
  }
}

std::size_t Socket::buffer_size() const {
  int doubled = 0;  // The kernel adds as much again for its bookkeeping.
  socklen_t size = sizeof doubled;
  ::getsockopt(fd_.get(), SOL_SOCKET, SO_RCVBUF, &doubled, &size);
  return static_cast<std::size_t>(doubled) / 2;
}

std::size_t Socket::receive() {
  const int count = ::recvmmsg(fd_.get(), headers_.data(), kBatchSize, 0, nullptr);
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

Source Socket::source(std::size_t index) const {
  const sockaddr_in6& v6 = sources_[index];
  if (v6.sin6_family == AF_INET6) return {Address::of_v6(&v6.sin6_addr), ntohs(v6.sin6_port)};
  sockaddr_in v4{};
  std::memcpy(&v4, &v6, sizeof v4);
  return {Address::of_v4(&v4.sin_addr), ntohs(v4.sin_port)};
}

std::uint32_t Socket::take_drops() {
  // SO_RXQ_OVFL would tell of a drop only with the next datagram, which may never come.
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  if (::getsockopt(fd_.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size) != 0) return 0;
  return figures[SK_MEMINFO_DROPS] - std::exchange(drops_, figures[SK_MEMINFO_DROPS]);
}

void Socket::drop_further_datagrams() {
  sock_filter keep_nothing{BPF_RET | BPF_K, 0, 0, 0};
  net::set_option(fd_.get(), SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{1, &keep_nothing});
}

}  // namespace hello::server::udp_notif
