#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string_view>

// These go through `syscall`, because the C library's `recv` and `send` pay two atomic operations for thread
// cancellation, which nothing here uses. Each returns a number of bytes, or minus an errno.

namespace hello::net {

inline ssize_t or_minus_errno(long result) {
  return result < 0 ? -errno : result;
}

inline ssize_t receive_from(int fd, std::span<char> space) {
  return or_minus_errno(::syscall(SYS_recvfrom, fd, space.data(), space.size(), 0, nullptr, nullptr));
}

inline ssize_t send_to(int fd, std::string_view bytes, int flags) {
  return or_minus_errno(
      ::syscall(SYS_sendto, fd, bytes.data(), bytes.size(), flags | MSG_NOSIGNAL, nullptr, 0L));
}

inline ssize_t send_to(int fd, std::string_view first, std::string_view second, int flags) {
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  return or_minus_errno(::syscall(SYS_sendmsg, fd, &message, flags | MSG_NOSIGNAL));
}

}  // namespace hello::net
