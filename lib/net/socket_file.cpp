#include "net/socket_file.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/descriptor.hpp"
#include "base/errors.hpp"

namespace hello::net {

void SocketFile::remove_stale(const Endpoint& endpoint) {
  const auto refusal = [&](const std::string& why) {
    return StartError(fmt::format("cannot listen on {}: {}", endpoint.text(), why));
  };
  struct stat status {};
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
  struct stat status {};
  if (::lstat(path_.c_str(), &status) != 0) return;
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

SocketFile::~SocketFile() {
  struct stat status {};
  if (::lstat(path_.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_)
    ::unlink(path_.c_str());
}

}  // namespace hello::net
