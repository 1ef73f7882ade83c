#pragma once

#include <atomic>
#include <thread>

#include "support/raw_socket.hpp"

namespace hello::e2e {

/// A server that does what the test says with each connection, for behaviour that no real one has on request.
class ScriptedServer {
 public:
  using Script = std::function<void(RawSocket&)>;
  enum class Serves { kAllAtOnce, kOneAtATime };

  explicit ScriptedServer(Script script, Serves serves = Serves::kAllAtOnce);
  ~ScriptedServer();

  /// Answers every request on a connection with these bytes.
  static Script answering(const std::string& response);

  int port() const { return port_; }
  std::string url(const std::string& target = "/") const {
    return "http://127.0.0.1:" + std::to_string(port_) + target;
  }
  int connections() const { return connections_; }

 private:
  int port_ = 0;
  Descriptor listener_;
  std::atomic<int> connections_ = 0;
  std::jthread acceptor_;
};

}  // namespace hello::e2e
