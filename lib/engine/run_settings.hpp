#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "engine/browser/browser_settings.hpp"
#include "engine/origins.hpp"
#include "engine/pace/schedule.hpp"
#include "engine/users/user_settings.hpp"
#include "http/client/target.hpp"
#include "http/headers.hpp"

namespace hello::load {

class Transcript;

/// How hard and how long to load. Connections, count and rate are totals over all shards.
struct RunSettings {
  std::uint64_t connections = 16;
  std::uint32_t in_flight = 1;  ///< On each connection.
  std::uint32_t threads = 1;    ///< In this process.

  // Whichever comes first. At least one is set.
  std::optional<std::uint64_t> count;
  std::optional<Duration> duration;

  Duration warmup{};
  bool warm_up_until_steady = false;

  std::optional<RateProfile> rate;  ///< Empty for a closed loop.
  Arrival arrival = Arrival::kUniform;
  std::uint64_t seed = 1;

  Shard shard;
  std::optional<WallTime> start_at;

  // Where to read the server's CPU and memory, if anywhere.
  std::optional<pid_t> server_pid;
  std::optional<http::ClientSettings> server_metrics;
  http::Headers server_metrics_headers;

  std::vector<std::string> secrets;  ///< Struck out of whatever a server sends back.

  std::optional<UserSettings> users;  ///< If empty, each connection has `in_flight` users from start to end.
  BrowserSettings browser;
  std::optional<Origins> origins;          ///< If empty, only the target.
  std::vector<std::string> limited_steps;  ///< Those that a threshold names.
  Transcript* transcript = nullptr;        ///< If set, there is one user, which does not think.

  bool has_arrivals() const { return users && users->arrival_rate; }
  /// Whether a schedule says when work is due, whatever the server does.
  bool is_open_loop() const { return rate || has_arrivals(); }
};

}  // namespace hello::load
