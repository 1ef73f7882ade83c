// floor_echo serve PORT SIZE [CERT KEY]
// floor_echo load PORT SIZE CONNECTIONS SECONDS [tls]
// One side sends SIZE bytes, and the other then sends as many back. Both only move the bytes, and encrypt
// them if asked. They keep none and check none.

#include <fcntl.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>

#include "floor.hpp"

namespace {

using namespace hello::floor;

struct Link {
  int fd = -1;
  SSL* tls = nullptr;
  bool is_sending = false;
  std::size_t moved = 0;  ///< Of this message.
};

class Mover {
 public:
  Mover(std::size_t size, SSL_CTX* tls) : size_(size), tls_(tls) {}

  void add(int fd, bool is_client) {
    Link& link = links_[fd] = {.fd = fd, .is_sending = is_client};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (tls_ != nullptr) {
      link.tls = SSL_new(tls_);
      SSL_set_fd(link.tls, fd);
      is_client ? SSL_set_connect_state(link.tls) : SSL_set_accept_state(link.tls);
    }
    epoll_event event{EPOLLIN | EPOLLOUT | EPOLLET, {.fd = fd}};
    must(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }

  /// Goes on until the socket would block, or a message has left and its answer is awaited.
  void advance(int fd) {
    Link& link = links_[fd];
    for (ssize_t size = 0; (size = move_some(link)) > 0;) {
      link.moved += static_cast<std::size_t>(size);
      if (link.moved < size_) continue;
      link.moved = 0;
      link.is_sending = !link.is_sending;
      if (!link.is_sending) return;
      ++received;
    }
  }

  const int poller = must(epoll_create1(0), "epoll_create1");
  std::size_t received = 0;

 private:
  ssize_t move_some(const Link& link) {
    const char* rest = space_.data();  // One buffer for all stays in the cache.
    const std::size_t left = std::min(size_ - link.moved, space_.size());
    if (link.tls == nullptr)
      return link.is_sending ? send(link.fd, rest, left, 0) : recv(link.fd, space_.data(), space_.size(), 0);
    return link.is_sending ? SSL_write(link.tls, rest, static_cast<int>(left))
                           : SSL_read(link.tls, space_.data(), static_cast<int>(space_.size()));
  }

  const std::size_t size_;
  std::string space_ = std::string(256 * 1024, '\0');
  SSL_CTX* tls_;
  std::map<int, Link> links_;
};

SSL_CTX* make_context() {
  SSL_CTX* context = SSL_CTX_new(TLS_method());
  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, 64 * 1024);
  return context;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  std::signal(SIGPIPE, SIG_IGN);
  const bool serves = std::string(argv[1]) == "serve";
  const sockaddr_in address = loopback(argv[2]);
  const auto* place = reinterpret_cast<const sockaddr*>(&address);
  SSL_CTX* tls = argc == (serves ? 6 : 7) ? make_context() : nullptr;
  Mover mover(std::stoul(argv[3]), tls);
  const int listener = new_socket();
  if (serves) {
    if (tls != nullptr) {
      must(SSL_CTX_use_certificate_chain_file(tls, argv[4]) - 1, argv[4]);
      must(SSL_CTX_use_PrivateKey_file(tls, argv[5], SSL_FILETYPE_PEM) - 1, argv[5]);
    }
    must(bind(listener, place, sizeof address), "bind");
    must(listen(listener, 65535), "listen");
    watch(mover.poller, listener);
  }
  for (int i = 0; !serves && i < std::stoi(argv[4]); ++i) {
    const int fd = new_socket();
    must(connect(fd, place, sizeof address), "connect");
    mover.add(fd, /*is_client=*/true);
  }

  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(serves ? 3600 : std::stod(argv[5]));
  epoll_event events[256];
  while (Clock::now() < end) {
    const int ready = epoll_wait(mover.poller, events, std::size(events), 100);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      fd == listener ? mover.add(must(accept(listener, nullptr, nullptr), "accept"), /*is_client=*/false)
                     : mover.advance(fd);
    }
  }
  std::printf("%zu responses\n", mover.received);
}
