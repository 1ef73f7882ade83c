#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/counter.hpp"
#include "http/server/memory_budget.hpp"
#include "http/server/server_settings.hpp"
#include "net/event_loop.hpp"
#include "notif/media_type.hpp"
#include "notif/schema.hpp"
#include "sink/sink.hpp"

namespace hello::server {

struct CollectorSettings {
  std::string path_prefix;  ///< From `parse_path_prefix`.
  notif::EncodingSet encodings = notif::kAllEncodings;
  std::shared_ptr<const notif::Schema> schema;  ///< With one, `encodings` must not have CBOR.
  sink::Settings sink;
};

/// `a/b/` and `/a/b` give `/a/b`, escaped as a client sends it; `/` gives nothing. Throws a UsageError.
std::string parse_path_prefix(std::string_view text);

/// What became of a notification.
enum class Fate : std::uint8_t { kAccepted, kInvalid, kTooLarge, kUnsupported, kUnavailable };
inline constexpr std::array<std::string_view, 5> kFateNames = {"accepted", "invalid", "too_large",
                                                               "unsupported", "unavailable"};

using FateCounters = std::array<Counter, kFateNames.size()>;

/// By encoding. The last is for media types that are none of ours.
using NotificationCounters = std::array<FateCounters, notif::kEncodings.size() + 1>;

class Router;

/// What one event loop's collector routes work with. All of it outlives the router.
struct CollectorResources {
  const CollectorSettings& settings;
  const http::ServerSettings& limits;
  http::MemoryBudget::Share& memory;
  sink::Sink* sink;  ///< Null to discard. It must be closed before the router is destroyed.
  net::EventLoop& loop;
  NotificationCounters& counters;
};

/// Adds `GET /capabilities` and `POST /relay-notification`.
void add_collector_routes(Router& router, const CollectorResources& resources);

}  // namespace hello::server
