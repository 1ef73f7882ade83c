#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <span>
#include <string_view>

#include "net/event_loop.hpp"
#include "net/poller.hpp"

// The kernel's sockets. `SystemLoop` hands them out.

namespace hello::net {

std::unique_ptr<Socket> make_system_socket(Poller& poller, Descriptor connected);

EventLoop::Connecting connect_system_socket(Poller& poller, const Endpoint& peer, const Endpoint* source);

/// Those of poll's `events` that hold for `fd` now, with any error or hang-up.
short poll_now(int fd, short events);

template <typename Value>
void set_option(int fd, int level, int option, const Value& value) {
  ::setsockopt(fd, level, option, &value, sizeof value);
}

// Each of these returns a number of bytes or minus an errno, as io_uring does.

inline ssize_t or_minus_errno(ssize_t result) {
  return result < 0 ? -errno : result;
}

inline ssize_t receive_from(int fd, std::span<char> space) {
  return or_minus_errno(::recv(fd, space.data(), space.size(), 0));
}

inline ssize_t send_to(int fd, std::string_view bytes, int flags) {
  return or_minus_errno(::send(fd, bytes.data(), bytes.size(), flags | MSG_NOSIGNAL));
}

inline ssize_t send_to(int fd, std::string_view first, std::string_view second, int flags) {
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  return or_minus_errno(::sendmsg(fd, &message, flags | MSG_NOSIGNAL));
}

}  // namespace hello::net
