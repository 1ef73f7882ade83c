#pragma once

#include <sys/types.h>

#include <string>

#include "net/endpoint.hpp"

namespace hello::net {

/// The file of a Unix socket that this process listens on. The kernel leaves it behind, so this removes it.
class SocketFile {
 public:
  /// Call this before binding. Removes a socket that nobody listens on, as a killed server leaves one. Throws
  /// a StartError if the path holds a socket in use, or anything else.
  static void remove_stale(const Endpoint& endpoint);

  /// Takes charge of the file that binding has just made.
  explicit SocketFile(const Endpoint& endpoint);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  /// Leaves alone a file that someone else has put at the path since.
  ~SocketFile();

 private:
  std::string path_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace hello::net
