// floor_server PORT: answers whatever one recv brings with one send of hello's greeting. It parses nothing.

#include <string_view>

#include "floor.hpp"

int main(int argc, char** argv) {
  using namespace hello::floor;
  if (argc != 2) return 2;
  constexpr std::string_view kResponse =
      "HTTP/1.1 200 OK\r\nDate: Thu, 01 Feb 2024 12:00:00 GMT\r\nContent-Type: text/plain\r\n"
      "Content-Length: 14\r\n\r\nHello, world!\n";
  const int listener = new_socket();
  const sockaddr_in address = loopback(argv[1]);
  must(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  must(listen(listener, 65535), "listen");
  const int poller = must(epoll_create1(0), "epoll_create1");
  watch(poller, listener);

  epoll_event events[256];
  char request[4096];
  for (;;) {
    const int ready = epoll_wait(poller, events, std::size(events), -1);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      if (fd == listener) {
        watch(poller, must(accept(listener, nullptr, nullptr), "accept"));
      } else if (recv(fd, request, sizeof request, 0) > 0) {
        send(fd, kResponse.data(), kResponse.size(), MSG_NOSIGNAL);
      } else {
        close(fd);
      }
    }
  }
}
