#include "net/listener.hpp"

#include <fmt/format.h>
#include <glog/logging.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/errors.hpp"
#include "net/system_socket.hpp"

namespace hello::net {
namespace {

constexpr int kBacklog = 65535;  // The kernel lowers it to net.core.somaxconn.
constexpr int kAcceptsPerTurn = 64;
constexpr auto kPauseWhenFull = std::chrono::milliseconds(20);

const char* hint_for_path(int error) {
  if (error == ENOENT) return "; the folder of --unix_socket must exist";
  return error == EACCES ? "; the folder of --unix_socket must be writable" : "";
}

[[noreturn]] void fail_to_listen(const Endpoint& endpoint, int error) {
  const char* hint = endpoint.is_unix()    ? hint_for_path(error)
                     : error == EADDRINUSE ? "; stop the program that has the port, or choose another --port"
                     : error == EACCES     ? "; a --port below 1024 needs privileges"
                     : error == EADDRNOTAVAIL ? "; --address must be one of this machine's"
                                              : "";
  throw StartError(fmt::format("cannot listen on {}: {}{}", endpoint.text(), errno_text(error), hint));
}

}  // namespace

Listener::Listener(SystemLoop& loop, const Endpoint& endpoint, Callbacks callbacks)
    : poller_(loop.poller()),
      endpoint_(endpoint),
      callbacks_(std::move(callbacks)),
      retry_(loop, [this] { on_ready({}); }) {
  Descriptor fd(::socket(endpoint.data()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) fail_to_listen(endpoint, errno);
  // No SO_REUSEPORT: with it a second server would bind silently and take a share of the connections.
  set_option(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.
  if (endpoint.is_v6()) set_option(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (endpoint.is_unix()) SocketFile::remove_stale(endpoint);
  if (::bind(fd.get(), endpoint.data(), endpoint.size()) != 0) fail_to_listen(endpoint, errno);
  if (endpoint.is_unix()) file_.emplace(endpoint);
  socklen_t size = Endpoint::kCapacity;
  if (::listen(fd.get(), kBacklog) != 0 || ::getsockname(fd.get(), endpoint_.data(), &size) != 0) {
    fail_to_listen(endpoint, errno);
  }
  if (const int error = poller_.watch(fd.get(), *this, false)) fail_to_listen(endpoint, error);
  socket_ = std::move(fd);
}

Listener::~Listener() {
  if (socket_) close_socket();
}

void Listener::close() {
  if (!socket_) return;
  accept_waiting(kBacklog);
  close_socket();
}

void Listener::close_socket() {
  retry_.cancel();
  file_.reset();
  poller_.forget(socket_.get());
  socket_ = Descriptor();
}

void Listener::on_ready(Readiness) {
  const Queue queue = accept_waiting(kAcceptsPerTurn);
  if (queue == Queue::kNotEmpty) return retry_.start_after({});
  if (queue == Queue::kMustWait) retry_.start_after(kPauseWhenFull);
}

Listener::Queue Listener::accept_waiting(int most) {
  // An accept that finds nothing has still made a socket and a file, which costs far more than asking.
  for (; poll_now(socket_.get(), POLLIN) != 0; --most) {
    if (most == 0) return Queue::kNotEmpty;
    if (!callbacks_.has_room()) return Queue::kMustWait;
    Endpoint peer;
    socklen_t size = Endpoint::kCapacity;
    Descriptor fd(::accept4(socket_.get(), peer.data(), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    const int error = errno;
    if (fd) {
      callbacks_.on_accept(std::move(fd), peer);
    } else if (error != EAGAIN && error != ECONNABORTED && error != EINTR) {
      LOG_EVERY_T(WARNING, 10) << "New connections must wait: " << errno_text(error);
      return Queue::kMustWait;
    }
  }
  return Queue::kEmpty;
}

void SocketFile::remove_stale(const Endpoint& endpoint) {
  const auto refusal = [&](const std::string& why) {
    return StartError(fmt::format("cannot listen on {}: {}", endpoint.text(), why));
  };
  struct stat status{};
  if (::lstat(endpoint.path(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode))
    throw refusal("something that is not a socket is there; remove it, or choose another --unix_socket");
  const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!probe) throw refusal(errno_text(errno));
  const int error = ::connect(probe.get(), endpoint.data(), endpoint.size()) == 0 ? 0 : errno;
  // EAGAIN is a listener whose queue is full, and EPROTOTYPE one that takes datagrams.
  if (error == 0 || error == EAGAIN || error == EPROTOTYPE)
    throw refusal("another program is listening there; stop it, or choose another --unix_socket");
  if (error != ECONNREFUSED && error != ENOENT)
    throw refusal("cannot tell whether the socket there is in use: " + errno_text(error));
  if (::unlink(endpoint.path()) != 0 && errno != ENOENT)
    throw refusal("cannot remove the stale socket there: " + errno_text(errno));
}

SocketFile::SocketFile(const Endpoint& endpoint) : path_(endpoint.path()) {
  struct stat status{};
  if (::lstat(path_.c_str(), &status) != 0) return;
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

SocketFile::~SocketFile() {
  struct stat status{};
  if (::lstat(path_.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_)
    ::unlink(path_.c_str());
}

}  // namespace hello::net
