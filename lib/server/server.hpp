#pragma once

#include <deque>
#include <memory>
#include <string>

#include "http/server/http_server.hpp"
#include "server/metrics.hpp"
#include "server/refusal_log.hpp"
#include "server/reloader.hpp"
#include "server/router.hpp"
#include "server/settings.hpp"

namespace hello::server {

class Control;
class PasswordChecker;
class Stubs;

namespace udp_notif {
class Service;
}

/// All that `hello` serves, on threads of its own.
class Server {
 public:
  /// Listening when it returns. Throws a UsageError or a StartError that names the cause.
  explicit Server(Settings settings);
  ~Server();

  const net::Endpoint& endpoint() const { return http_.endpoint(); }
  std::string url() const;

  /// Null unless the settings say that the server is controlled.
  Control* control() const { return control_.get(); }

  /// Reads the files named in the settings again, and logs which. Where that fails, it logs why and keeps
  /// what it had.
  void reload();

  /// Finishes the requests in flight and flushes the sink, within the drain timeout, and stops.
  void shut_down();

 private:
  std::unique_ptr<Router> make_router(const http::LoopResources& resources);
  /// Returns how many connections were cut.
  std::uint64_t stop(Duration timeout);

  Settings settings_;
  std::deque<LoopCounters> counters_;
  std::unique_ptr<PasswordChecker> passwords_;  ///< Null if none are required.
  std::unique_ptr<Stubs> stubs_;                ///< Null if there are none.
  std::unique_ptr<sink::Sink> sink_;            ///< Null to discard.
  std::unique_ptr<Control> control_;
  Reloader reloader_;
  RefusalLog refusals_;
  std::unique_ptr<RouteContext> first_context_;  ///< Of the first event loop, until `udp_` is made from it.
  http::HttpServer http_;
  std::unique_ptr<udp_notif::Service>
      udp_;  ///< Null without a UDP port. It draws on `http_`'s memory budget.
};

}  // namespace hello::server
