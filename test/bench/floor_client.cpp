// floor_client PORT CONNECTIONS DEPTH SECONDS: sends DEPTH small GETs at a time on each connection, counts
// the bytes that come back, and prints how many responses they make. It parses only the first, to learn its
// size.

#include <chrono>
#include <vector>

#include "floor.hpp"

namespace {

using namespace hello::floor;

int connect_to(const sockaddr_in& address) {
  const int fd = new_socket();
  must(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  return fd;
}

std::size_t receive(int fd, std::string& space) {
  const int size = must(recv(fd, space.data(), space.size(), 0), "recv");
  if (size > 0) return size;
  std::fputs("the server closed a connection\n", stderr);
  std::exit(1);
}

std::size_t size_of_greeting(int fd, const std::string& request, std::string& space) {
  must(send(fd, request.data(), request.size(), 0), "send");
  const std::string response = space.substr(0, receive(fd, space));
  if (response.starts_with("HTTP/1.1 200") && response.ends_with("Hello, world!\n")) return response.size();
  std::fputs("the first response is not the greeting\n", stderr);
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const sockaddr_in address = loopback(argv[1]);
  const std::size_t depth = std::stoul(argv[3]);
  const std::string request = std::string("GET / HTTP/1.1\r\nHost: 127.0.0.1:") + argv[1] + "\r\n\r\n";
  std::string batch;
  for (std::size_t i = 0; i < depth; ++i) batch += request;

  std::vector<int> connections(std::stoul(argv[2]));
  for (int& fd : connections) fd = connect_to(address);
  std::string space(65536, '\0');
  const std::size_t batch_answer_size = size_of_greeting(connections[0], request, space) * depth;
  std::vector<std::size_t> received(connections.back() + 1);
  const int poller = must(epoll_create1(0), "epoll_create1");
  for (const int fd : connections) watch(poller, fd);

  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(std::stod(argv[4]));
  for (const int fd : connections) send(fd, batch.data(), batch.size(), MSG_NOSIGNAL);
  std::size_t responses = 0;
  epoll_event events[256];
  while (Clock::now() < end) {
    const int ready = epoll_wait(poller, events, std::size(events), 100);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      received[fd] += receive(fd, space);
      if (received[fd] < batch_answer_size) continue;
      received[fd] -= batch_answer_size;
      responses += depth;
      send(fd, batch.data(), batch.size(), MSG_NOSIGNAL);
    }
  }
  std::printf("%zu responses\n", responses);
}
