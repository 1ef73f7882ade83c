#include "support/raw_socket.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <csignal>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::e2e {
namespace {

sockaddr_in loopback(int port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
}

Descriptor connect_to(int port) {
  Descriptor fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("cannot connect: " + errno_text(errno));
  }
  return fd;
}

}  // namespace

RawSocket::RawSocket(Descriptor accepted) : fd_(std::move(accepted)) {
  std::signal(SIGPIPE, SIG_IGN);
  const timeval patience{30, 0};
  const int on = 1;
  setsockopt(fd_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(fd_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(fd_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

RawSocket::RawSocket(int port, const std::string& alpn) : RawSocket(connect_to(port)) {
  if (alpn.empty()) return;
  static SSL_CTX* const kContext = SSL_CTX_new(TLS_client_method());
  ssl_.reset(SSL_new(kContext), SSL_free);
  const std::string offer = static_cast<char>(alpn.size()) + alpn;
  SSL_set_alpn_protos(ssl_.get(), reinterpret_cast<const unsigned char*>(offer.data()),
                      static_cast<unsigned>(offer.size()));
  SSL_set_fd(ssl_.get(), fd_.get());
  if (SSL_connect(ssl_.get()) != 1) throw std::runtime_error("the TLS handshake failed");
}

bool RawSocket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = ssl_ ? SSL_write(ssl_.get(), bytes.data(), static_cast<int>(bytes.size()))
                           : ::send(fd_.get(), bytes.data(), bytes.size(), 0);
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void RawSocket::cork() {
  const int on = 1;
  setsockopt(fd_.get(), IPPROTO_TCP, TCP_CORK, &on, sizeof on);
}

void RawSocket::end_output() {
  if (ssl_) SSL_shutdown(ssl_.get());
  shutdown(fd_.get(), SHUT_WR);
}

void RawSocket::close() {
  const Descriptor closing = std::move(fd_);
}

void RawSocket::reset() {
  const linger at_once{1, 0};
  setsockopt(fd_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

bool RawSocket::fill() {
  char block[65536];
  errno = 0;
  const auto size =
      ssl_ ? SSL_read(ssl_.get(), block, sizeof block) : recv(fd_.get(), block, sizeof block, 0);
  if (size <= 0 && errno == EAGAIN) throw std::runtime_error("nothing came after: " + printable(unread_));
  if (size > 0) unread_.append(block, size);
  return size > 0;
}

std::string RawSocket::take(std::size_t size) {
  std::string taken = unread_.substr(0, size);
  unread_.erase(0, size);
  return taken;
}

std::string RawSocket::read(std::size_t size) {
  while (unread_.size() < size && fill()) continue;
  return take(size);
}

std::string RawSocket::read_through(std::string_view delimiter) {
  while (unread_.find(delimiter) == std::string::npos) {
    if (!fill()) return take(SIZE_MAX);
  }
  return take(unread_.find(delimiter) + delimiter.size());
}

RawResponse RawSocket::read_message(bool with_body) {
  RawResponse message{.header = read_through("\r\n\r\n")};
  if (message.header.starts_with("HTTP/1.")) message.status = std::stoi(message.header.substr(9));
  constexpr std::string_view kLength = "\r\ncontent-length:";
  const std::size_t at = to_lower(message.header).find(kLength);
  if (with_body && at != std::string::npos)
    message.body = read(std::stoull(message.header.substr(at + kLength.size())));
  return message;
}

bool RawSocket::ended() const {
  pollfd state{fd_.get(), POLLRDHUP};
  return poll(&state, 1, 0) == 1;
}

Descriptor listen_on_free_port(int& port) {
  Descriptor fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(fd.get(), generic, size) != 0 || listen(fd.get(), 1024) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen: " + errno_text(errno));
  }
  port = ntohs(address.sin_port);
  return fd;
}

int free_port() {
  int port = 0;
  listen_on_free_port(port);
  return port;
}

bool accepts_connections(int port) {
  try {
    return static_cast<bool>(connect_to(port));
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace hello::e2e
