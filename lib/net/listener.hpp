#pragma once

#include <functional>
#include <memory>

#include "base/descriptor.hpp"
#include "net/endpoint.hpp"
#include "net/event_loop.hpp"

namespace hello::net {

/// Accepts connections. When there is no room or no descriptor for one, it waits in the kernel's queue.
class Listener {
 public:
  struct Callbacks {
    std::function<bool()> has_room;
    /// The socket is non-blocking, with Nagle's algorithm off.
    std::function<void(Descriptor, const Endpoint& peer)> on_accept;
  };

  /// Throws a StartError that names the cause.
  Listener(EventLoop& loop, const Endpoint& endpoint, Callbacks callbacks);
  ~Listener();

  /// With the port that was picked, if 0 was asked for.
  const Endpoint& endpoint() const { return endpoint_; }

  /// Accepts those already waiting, and refuses any more.
  void close();

 private:
  struct Acceptor;

  void await_connections();
  /// Returns false if it had to stop for lack of room.
  bool accept_waiting(int most);

  Endpoint endpoint_;
  Callbacks callbacks_;
  std::unique_ptr<Acceptor> socket_;
  Timer retry_;
};

}  // namespace hello::net
