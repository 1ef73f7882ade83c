#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hello/server.hpp"
#include "server/routes.hpp"
#include "server/shared_value.hpp"

namespace hello::api {

/// A library user's handlers, which may be added while the server runs.
class Handlers {
 public:
  /// From any thread. Throws an Error.
  void add(std::string_view method, std::string_view pattern, Handler handler);

  /// Has one event loop ask the handlers before the routes that are added later.
  void attach(server::Router& router, const server::RouteContext& context) const;

  struct Entry {
    std::string method;
    std::vector<std::string> pattern;  ///< Its segments.
    /// Shared, so that a handler with state of its own is not copied when another is added.
    std::shared_ptr<const Handler> handler;
  };

 private:
  server::SharedValue<std::vector<Entry>> entries_;  ///< Newest first.
};

}  // namespace hello::api
