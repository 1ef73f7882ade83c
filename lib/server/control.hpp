#pragma once

#include <functional>
#include <vector>

#include "server/faults.hpp"
#include "server/lag.hpp"
#include "server/request_log.hpp"
#include "server/shared_value.hpp"

namespace hello::server {

class Router;
struct Settings;

/// The settings that can change while a server runs.
struct Behaviour {
  Lag lag;
  Duration message_interval{};
  FaultRates faults{};
};

/// What `/control` and the library's `Server` work on: a running server's lags and faults, and the requests
/// that it has received.
class Control {
 public:
  explicit Control(const Settings& settings);

  /// Has one event loop follow the changes and log its requests. Call it for each before the server starts.
  void attach(net::EventLoop& loop, Router& router, FaultInjector& faults);

  // From any thread.
  Behaviour behaviour() const { return *behaviour_.get(); }
  /// The change holds for every request that arrives after this has returned. If `edit` throws, nothing
  /// changes.
  void change(const std::function<void(Behaviour&)>& edit);
  RequestLog& requests() { return requests_; }

 private:
  SharedValue<Behaviour> behaviour_;
  RequestLog requests_;
  std::vector<std::function<void()>> notify_loops_;
};

}  // namespace hello::server
