#pragma once

#include <map>
#include <vector>

#include "simulation/memory_socket.hpp"

namespace hello::net {

/// A machine for tests: a clock that jumps from one event to the next, a network in memory, and any number of
/// event loops, all on the calling thread. The same steps always give the same result, and hours pass in
/// milliseconds. It must outlive its loops.
class Simulation {
 public:
  /// Is handed each attempt to connect to its port. It may keep the attempt and answer later.
  using Acceptor = std::function<void(IncomingConnection)>;

  explicit Simulation(MemoryLink link = {}) : link_(link) {}

  /// The loop handles events whenever the simulation runs. Calling its `run` or `join` runs the simulation
  /// until that loop stops, and throws if nothing is left that could stop it.
  std::unique_ptr<EventLoop> make_loop();

  TimePoint now() const { return now_; }

  /// Handles all events up to and including the time reached.
  void run_for(Duration duration);

  /// Runs `action` at `time`, after the actions that were added earlier for the same time.
  void at(TimePoint time, std::function<void()> action) { actions_.emplace(time, std::move(action)); }

  /// Lets `loop` handle nothing for `duration`, as if its process had been stopped. Its sockets still take
  /// bytes, as the kernel's would.
  void freeze(EventLoop& loop, Duration duration);

  /// Connections to a port with no acceptor are refused. The address plays no part.
  void listen(std::uint16_t port, Acceptor acceptor) { acceptors_[port] = std::move(acceptor); }
  void stop_listening(std::uint16_t port) { acceptors_.erase(port); }

  const MemoryLink& link() const { return link_; }

 private:
  class Loop;

  /// Handles the next event, unless it lies after `limit`. Returns whether there was one.
  bool step(TimePoint limit);
  void offer(std::uint16_t port, IncomingConnection connection);

  MemoryLink link_;
  TimePoint now_{std::chrono::hours(1)};
  std::vector<Loop*> loops_;
  std::map<std::uint16_t, Acceptor> acceptors_;
  std::multimap<TimePoint, std::function<void()>> actions_;
};

}  // namespace hello::net
