#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "net/endpoint.hpp"
#include "net/system_loop.hpp"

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

/// Accepts connections. When there is no room or no descriptor for one, it waits in the kernel's queue.
class Listener final : private Watcher {
 public:
  struct Callbacks {
    std::function<bool()> has_room;
    /// The socket is non-blocking, with Nagle's algorithm off.
    std::function<void(Descriptor, const Endpoint& peer)> on_accept;
  };

  /// Throws a StartError that names the cause.
  Listener(SystemLoop& loop, const Endpoint& endpoint, Callbacks callbacks);
  ~Listener();

  /// With the port that was picked, if 0 was asked for.
  const Endpoint& endpoint() const { return endpoint_; }

  /// Accepts those already waiting, and refuses any more. A Unix socket's file is removed.
  void close();

 private:
  enum class Queue { kEmpty, kNotEmpty, kMustWait };

  void on_ready(Readiness readiness) override;
  void close_socket();
  Queue accept_waiting(int most);

  Poller& poller_;
  Endpoint endpoint_;
  Callbacks callbacks_;
  Descriptor socket_;
  std::optional<SocketFile>
      file_;  ///< After `socket_`, so that it goes while the socket still holds its inode.
  Timer retry_;
};

}  // namespace hello::net
