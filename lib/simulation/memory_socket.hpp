#pragma once

#include "net/event_loop.hpp"

// The sockets of a `Simulation`. They behave as TCP does in all that a program can see: connecting takes a
// round trip, a full buffer holds the sender back, and closing over unread bytes resets the connection.

namespace hello::net {

class Simulation;
struct MemoryEnd;

struct MemoryLink {
  Duration delay = std::chrono::microseconds(50);  ///< One way.
  std::size_t buffer_size = 256 * 1024;            ///< For sending, and again for receiving.
  bool stamps_arrivals = true;
};

/// An attempt to connect that has reached the server. If it is never answered, the client waits in vain.
class IncomingConnection {
 public:
  explicit IncomingConnection(std::shared_ptr<MemoryEnd> server_end) : end_(std::move(server_end)) {}

  /// Completes the connection. The socket takes bytes even before anything watches it, as one in the kernel's
  /// listen queue does.
  std::unique_ptr<Socket> accept(EventLoop& loop) const;
  void refuse() const;

  /// Shows `tap` what reaches the server's end, as a packet capture would: each piece of bytes, even after
  /// the server has closed, and an empty piece when the client has closed its socket.
  void capture(std::function<void(std::string_view)> tap) const;

 private:
  std::shared_ptr<MemoryEnd> end_;
};

/// Returns the client's socket, and calls `on_arrival` when the attempt reaches the server.
std::unique_ptr<Socket> connect_memory_socket(Simulation& simulation, EventLoop& loop,
                                              std::function<void(IncomingConnection)> on_arrival);

}  // namespace hello::net
