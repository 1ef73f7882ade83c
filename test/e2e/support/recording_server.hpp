#pragma once

#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "support/scripted_server.hpp"

namespace hello::e2e {

/// Keeps the bytes of each request. It answers 500 to a path with `broken` in it, and 200 to any other. A
/// chunked body must not hold its own end mark.
class RecordingServer {
 public:
  std::string url(const std::string& target = "/") const { return server_.url(target); }
  int port() const { return server_.port(); }
  std::string host_line() const { return "Host: 127.0.0.1:" + std::to_string(port()) + "\r\n"; }
  int connections() const { return server_.connections(); }

  /// Those since the last call.
  std::vector<std::string> take_requests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

  /// The same, joined.
  std::string take_bytes() {
    const std::vector<std::string> requests = take_requests();
    return std::accumulate(requests.begin(), requests.end(), std::string());
  }

 private:
  void serve(RawSocket& socket) {
    for (RawResponse request; (request = socket.read_message()).header.ends_with("\r\n\r\n");) {
      if (request.header.find("chunked") != std::string::npos)
        request.body = socket.read_through("0\r\n\r\n");
      {
        const std::lock_guard lock(mutex_);
        requests_.push_back(request.header + request.body);
      }
      const std::string status = request.header.find("broken") < request.header.find('\r') ? "500" : "200";
      socket.send("HTTP/1.1 " + status + " X\r\nContent-Length: 0\r\n\r\n");
    }
  }

  std::mutex mutex_;
  std::vector<std::string> requests_;
  ScriptedServer server_{[this](RawSocket& socket) { serve(socket); }};
};

}  // namespace hello::e2e
