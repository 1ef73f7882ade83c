#pragma once

#include <deque>
#include <memory>
#include <string>

#include "http/server/http_server.hpp"
#include "server/metrics.hpp"
#include "server/reloader.hpp"
#include "server/router.hpp"
#include "server/service.hpp"
#include "server/settings.hpp"

namespace hello::server {

class Control;
class PasswordChecker;

/// Serves some services over HTTP, on threads of its own.
class Server {
 public:
  /// Listening when it returns. Throws a UsageError or a StartError that names the cause.
  Server(Settings settings, Services services);
  ~Server();

  const net::Endpoint& endpoint() const { return http_.endpoint(); }
  std::string url() const;

  /// Null unless the settings say that the server is controlled.
  Control* control() const { return control_.get(); }

  /// Reads the files named in the settings again, and logs which. Where that fails, it logs why and keeps
  /// what it had.
  void reload();

  /// Finishes the requests in flight and the work of the services, within the drain timeout, and stops.
  void shut_down();

 private:
  std::unique_ptr<Router> make_router(const http::LoopResources& resources);
  /// Returns how many connections were cut.
  std::uint64_t stop(Duration timeout);

  Settings settings_;
  std::deque<LoopCounters> counters_;
  std::unique_ptr<PasswordChecker> passwords_;  ///< Null if none are required.
  Services services_;
  std::unique_ptr<Control> control_;
  Reloader reloader_;
  http::HttpServer http_;
  bool is_stopped_ = false;
};

}  // namespace hello::server
