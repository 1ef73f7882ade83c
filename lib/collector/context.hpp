#pragma once

#include "collector/devices.hpp"
#include "collector/refusal_log.hpp"
#include "collector/settings.hpp"
#include "collector/yang_folders.hpp"
#include "http/server/memory_budget.hpp"
#include "http/server/server_settings.hpp"
#include "net/event_loop.hpp"

namespace hello::server {

/// What the collector works with on one event loop. All of it outlives whatever keeps a copy.
struct CollectorContext {
  const CollectorSettings& settings;
  const http::ServerSettings& limits;
  net::EventLoop& loop;
  http::MemoryBudget::Share& memory;
  NotificationCounters& counters;
  sink::Sink* sink;  ///< Null to discard. It is closed before the loop's objects are destroyed.
  RefusalLog& refusals;
  Devices& devices;
  const YangFolders* yang;    ///< Null if no event is checked against modules.
  bool takes_drafts = false;  ///< The sink is the spool, so notifications wait there for their modules.
};

}  // namespace hello::server
