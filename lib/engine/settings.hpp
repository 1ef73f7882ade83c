#pragma once

#include <sys/types.h>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "engine/pace/schedule.hpp"
#include "engine/shard.hpp"
#include "http/client/target.hpp"
#include "http/headers.hpp"

namespace hello::load {

/// A closed loop: each user sends as soon as it is ready.
struct AsAnswered {};

/// Requests fall due on a schedule, whatever the server does.
struct RequestRate {
  RateProfile profile;
};

/// New users arrive on a schedule. Each has a connection of its own, and leaves after one round.
struct UserRate {
  double per_second = 0;
  std::optional<std::uint64_t> most;
};

using Pace = std::variant<AsAnswered, RequestRate, UserRate>;

/// The most requests that may be in flight on one connection, and in one process.
inline constexpr std::uint64_t kMostInFlightOnEach = 10'000;
inline constexpr std::uint64_t kMostInFlight = 2'000'000;

/// How hard one group loads. Connections, count and rates are totals over all shards.
struct LoadSettings {
  std::uint64_t connections = 16;  ///< With users that come and go, the most that may be there at once.
  std::uint32_t in_flight = 1;     ///< How many users share each connection.
  std::optional<std::uint64_t> count;
  Pace pace;
  Arrival arrival = Arrival::kUniform;
  /// If set, users come and stay, each with a connection of its own, and this is how their number changes
  /// from the run's first request on. With no stages, all of them start and stay.
  std::optional<std::vector<Stage>> residents;
  std::uint64_t seed = 1;
  Shard shard;
  bool is_to_be_merged = false;            ///< Even if it is the only shard.
  std::vector<std::string> limited_steps;  ///< Those that a limit names. Some may be of another group.
  bool skips_thinking = false;
  // Its part of the run's window. A group that starts late has no warm-up.
  Duration start_after{};
  std::optional<Duration> duration;
  std::string group;  ///< Its name, if the run has several.

  const RateProfile* request_rate() const {
    const auto* rate = std::get_if<RequestRate>(&pace);
    return rate != nullptr ? &rate->profile : nullptr;
  }
  const UserRate* user_rate() const { return std::get_if<UserRate>(&pace); }
  bool has_own_users() const { return residents || user_rate() != nullptr; }
  /// Whether a schedule says when requests or users are due.
  bool is_scheduled() const { return !std::holds_alternative<AsAnswered>(pace); }
  std::uint64_t own_connections() const { return shard.share_of(connections); }
};

/// What all the groups of a run have in common.
struct RunSettings {
  std::uint32_t threads = 1;         ///< In this process. A group uses no more than it has connections.
  std::optional<Duration> duration;  ///< Without it, every group has a count.
  Duration warmup{};
  bool warm_up_until_steady = false;
  std::optional<WallTime> start_at;

  // Where to read the server's CPU and memory, if anywhere.
  std::optional<pid_t> server_pid;
  std::optional<http::ClientSettings> server_metrics;
  http::Headers server_metrics_headers;
};

}  // namespace hello::load
