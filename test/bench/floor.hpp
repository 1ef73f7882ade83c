#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace hello::floor {

inline int must(long result, const char* action) {
  if (result >= 0) return static_cast<int>(result);
  std::perror(action);
  std::exit(1);
}

inline sockaddr_in loopback(const char* port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}};
}

inline int new_socket() {
  const int fd = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return fd;
}

inline void watch(int poller, int fd) {
  epoll_event event{EPOLLIN, {.fd = fd}};
  must(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

}  // namespace hello::floor
