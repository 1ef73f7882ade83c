#include "simulation/memory_socket.hpp"

#include <cerrno>

#include "simulation/simulation.hpp"

namespace hello::net {

/// What the kernel would keep for one end of a connection. It outlives its socket, since bytes may still be
/// on their way.
struct MemoryEnd {
  explicit MemoryEnd(Simulation& owner) : simulation(owner) {}

  Simulation& simulation;
  MemoryEnd* peer = nullptr;
  std::weak_ptr<void> pair;       ///< Keeps both ends alive.
  Timer* notification = nullptr;  ///< Null unless a socket is being watched.
  std::optional<int> connect_result;
  std::string unsent;  ///< Held back until the peer has room.
  std::string unread;
  TimePoint last_arrival;
  std::size_t peer_room = simulation.link().buffer_size;
  std::uint64_t unacknowledged = 0;
  int error = 0;  ///< Of a reset, until a read or a write has reported it.
  enum class Output { kOpen, kEnding, kEnded } output = Output::kOpen;
  enum class Input { kOpen, kEnded, kReset } input = Input::kOpen;
  bool closed = false;
  std::function<void(std::string_view)> tap = [](std::string_view) {};

  /// Calls `action` with the peer, one link delay from now.
  template <typename Action>
  void tell_peer(Action action) {
    simulation.at(simulation.now() + simulation.link().delay,
                  [keep = pair.lock(), &to = *peer, action = std::move(action)] {
                    action(to);
                    to.notify();
                  });
  }

  void notify() const {
    if (notification != nullptr && !notification->pending()) notification->start_soon();
  }

  bool has_room() const { return unsent.size() < simulation.link().buffer_size; }

  void transmit() {
    if (input == Input::kReset) return;
    if (const std::size_t size = std::min(unsent.size(), peer_room); size > 0) {
      peer_room -= size;
      tell_peer([bytes = unsent.substr(0, size)](MemoryEnd& to) { to.take(bytes); });
      unsent.erase(0, size);
    }
    if (unsent.empty() && output == Output::kEnding) {
      output = Output::kEnded;
      tell_peer([](MemoryEnd& to) { to.input = std::max(to.input, Input::kEnded); });
    }
  }

  void take(const std::string& bytes) {
    if (closed) {
      send_reset();
    } else {
      unread += bytes;
      last_arrival = simulation.now();
      tell_peer([size = bytes.size()](MemoryEnd& to) { to.unacknowledged -= size; });
    }
    tap(bytes);
  }

  void send_reset() {
    unsent.clear();
    tell_peer([](MemoryEnd& to) {
      if (to.input == Input::kOpen) to.error = ECONNRESET;
      to.input = Input::kReset;
    });
  }
};

namespace {

class MemorySocket final : public Socket {
 public:
  MemorySocket(EventLoop& loop, std::shared_ptr<MemoryEnd> end)
      : end_(std::move(end)), notification_(loop, [this] { watcher_->on_ready(readiness()); }) {}

  ~MemorySocket() override {
    end_->notification = nullptr;
    end_->closed = true;
    if (resets_ || !end_->unread.empty()) {
      end_->send_reset();
    } else {
      end_output();
    }
    end_->tell_peer([](MemoryEnd& to) { to.tap({}); });
  }

  int watch(Watcher& watcher, bool) override {
    watcher_ = &watcher;
    end_->notification = &notification_;
    if (end_->connect_result) end_->notify();
    return 0;
  }

  std::optional<int> connect_result() override { return end_->connect_result; }

  ssize_t receive(std::span<char> space) override {
    if (end_->unread.empty())
      return end_->input == MemoryEnd::Input::kOpen ? -EAGAIN : -std::exchange(end_->error, 0);
    const std::size_t size = end_->unread.copy(space.data(), space.size());
    end_->unread.erase(0, size);
    end_->tell_peer([size](MemoryEnd& to) {
      to.peer_room += size;
      to.transmit();
    });
    return static_cast<ssize_t>(size);
  }

  ssize_t receive_stamped(std::span<char> space, TimePoint& arrival) override {
    if (end_->simulation.link().stamps_arrivals && !end_->unread.empty()) arrival = end_->last_arrival;
    return receive(space);
  }

  ssize_t send(std::string_view first, std::string_view second, bool) override {
    if (end_->error != 0) return -std::exchange(end_->error, 0);
    if (end_->input == MemoryEnd::Input::kReset || end_->output != MemoryEnd::Output::kOpen) return -EPIPE;
    if (!end_->has_room()) return -EAGAIN;
    const std::size_t before = end_->unsent.size();
    for (const std::string_view bytes : {first, second})
      end_->unsent += bytes.substr(0, end_->simulation.link().buffer_size - end_->unsent.size());
    const std::size_t taken = end_->unsent.size() - before;
    end_->unacknowledged += taken;
    end_->transmit();
    return static_cast<ssize_t>(taken);
  }

  std::uint64_t unacknowledged() const override { return end_->unacknowledged; }

  void end_output() override {
    end_->output = std::max(end_->output, MemoryEnd::Output::kEnding);
    end_->transmit();
  }

  void reset_on_close() override { resets_ = true; }

 private:
  Readiness readiness() const {
    const bool peer_closed = end_->input != MemoryEnd::Input::kOpen;
    return {peer_closed || !end_->unread.empty(), end_->has_room() || end_->input == MemoryEnd::Input::kReset,
            peer_closed};
  }

  std::shared_ptr<MemoryEnd> end_;
  Watcher* watcher_ = nullptr;
  Timer notification_;
  bool resets_ = false;
};

}  // namespace

std::unique_ptr<Socket> IncomingConnection::accept(EventLoop& loop) const {
  end_->connect_result = 0;
  end_->tell_peer([](MemoryEnd& client) { client.connect_result = 0; });
  return std::make_unique<MemorySocket>(loop, end_);
}

void IncomingConnection::refuse() const {
  end_->tell_peer([](MemoryEnd& client) { client.connect_result = ECONNREFUSED; });
}

void IncomingConnection::capture(std::function<void(std::string_view)> tap) const {
  end_->tap = std::move(tap);
}

std::unique_ptr<Socket> connect_memory_socket(Simulation& simulation, EventLoop& loop,
                                              std::function<void(IncomingConnection)> on_arrival) {
  const auto pair = std::make_shared<std::pair<MemoryEnd, MemoryEnd>>(simulation, simulation);
  auto& [client, server] = *pair;
  client.peer = &server;
  server.peer = &client;
  client.pair = server.pair = pair;
  client.tell_peer([pair, on_arrival = std::move(on_arrival)](MemoryEnd& end) {
    on_arrival(IncomingConnection({pair, &end}));
  });
  return std::make_unique<MemorySocket>(loop, std::shared_ptr<MemoryEnd>(pair, &client));
}

}  // namespace hello::net
