#pragma once

#include <array>
#include <optional>

#include "base/counter.hpp"
#include "collector/arrival.hpp"
#include "collector/devices.hpp"
#include "collector/refusal_log.hpp"
#include "collector/settings.hpp"
#include "collector/yang_folders.hpp"
#include "http/server/memory_budget.hpp"
#include "http/server/server_settings.hpp"
#include "net/event_loop.hpp"

namespace hello::server {

/// By encoding and then by outcome. The last row is for media types that are none of ours.
using NotificationCounters =
    std::array<std::array<Counter, kOutcomeNames.size()>, notif::kEncodings.size() + 1>;

/// `encoding` is empty for a media type that is none of ours.
inline void count_notification(NotificationCounters& counters, std::optional<notif::Encoding> encoding,
                               Outcome outcome) {
  const std::size_t row = encoding ? static_cast<std::size_t>(*encoding) : notif::kEncodings.size();
  counters[row][static_cast<std::size_t>(outcome)].add();
}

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
