#pragma once

#include <deque>
#include <memory>

#include "http/server/http_server.hpp"
#include "server/faults.hpp"
#include "server/metrics.hpp"
#include "server/router.hpp"
#include "server/service.hpp"
#include "server/settings.hpp"

namespace hello::server {

class Control;

/// What the routes of one event loop work with. A route may keep a copy: all that it refers to outlives the
/// router.
struct RouteContext {
  const Settings& settings;
  unsigned index;  ///< Of the loop, from 0.
  net::EventLoop& loop;
  http::MemoryBudget::Share& memory;
  LoopCounters& counters;
  /// One for all the loop's routes, so that `--seed` fixes its draws.
  std::shared_ptr<FaultInjector> faults;

  // For figures of the whole server. Not to be used before the first request.
  const std::deque<LoopCounters>& all_counters;
  const http::HttpServer& http;
  const Services& services;

  /// The time between the messages of a stream. Unlike the one in `settings`, it follows `/control`.
  const Duration& message_interval;
  Control* control;  ///< Null unless the server is controlled.
};

}  // namespace hello::server
