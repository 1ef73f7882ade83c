#pragma once

#include <functional>
#include <optional>

#include "base/descriptor.hpp"
#include "net/endpoint.hpp"
#include "net/socket_file.hpp"
#include "net/system_loop.hpp"

namespace hello::net {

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
