#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "engine/phases.hpp"

// Whole jobs, planned from a command line: users, streams and sockets, in groups, threads and shards.

namespace hello::simulation::users {

using namespace std::chrono_literals;
using load::Span;

enum class Traffic { kScenario, kEvents, kChat, kGrpc, kWebSocket };

enum class Pace {
  kConnections,
  kResidents,
  kStages,
  kArrivals,
  kRateOnConnections,
  kRateOnResidents,
};

struct Step {
  std::string name;
  bool is_setup = false;
  bool is_polled = false;
  bool needs_previous = false;  ///< It uses a value that the step before it captures.
  std::size_t redirects = 0;
};

struct UserStage {
  Duration length{};
  std::uint64_t users = 0;
};

/// How the server mistreats one crowd.
struct Faults {
  // The shares of the requests that meet each fate, from `onset` after the start of the run.
  double fails = 0;
  double goes_quiet = 0;
  double trickles = 0;
  Duration onset{};

  std::uint64_t turns_away_one_in = 0;  ///< Of the users. 0 for none.
  bool turns_away_silently = false;
  std::optional<std::uint64_t> most_sockets;  ///< Further WebSockets are refused.

  bool any() const { return fails + goes_quiet + trickles > 0 || turns_away_one_in > 0 || most_sockets; }
};

/// One group of a run, and the server's behaviour towards it.
struct Crowd {
  Traffic traffic = Traffic::kScenario;
  Pace pace = Pace::kConnections;
  bool http2 = false;
  std::uint64_t seats = 1;  ///< Connections, or the most users at once. 0 leaves arrivals unlimited.
  std::uint64_t in_flight = 1;
  double rate = 0;  ///< Of requests, or of arrivals.
  std::vector<UserStage> stages;

  std::vector<Step> steps;
  Duration think{};
  Duration poll_interval{};
  Duration poll_limit{};

  std::uint64_t messages = 0;  ///< In each stream. 0 for one without end.
  bool expects_messages = false;
  std::uint64_t tokens_per_text = 0;  ///< 0 if the server does not say how many it wrote.
  bool expects_echo = false;

  Duration lag{};  ///< The longest that a healthy server takes over a reply or a message.
  Faults faults;

  bool has_streams() const { return traffic != Traffic::kScenario && traffic != Traffic::kWebSocket; }
  bool has_request_rate() const { return pace >= Pace::kRateOnConnections; }
  bool has_own_users() const { return pace != Pace::kConnections && pace != Pace::kRateOnConnections; }
  bool has_rounds() const { return has_own_users() || traffic == Traffic::kScenario; }
};

struct Job {
  std::uint64_t seed = 0;
  Duration link_delay{};
  Duration warmup{};
  Duration duration{};
  std::optional<std::uint64_t> count;  ///< If set, it ends the run, which has no warm-up and no duration.
  Duration timeout{};
  std::uint32_t threads = 1;
  std::uint32_t shards = 1;
  Duration freeze_onset{};  ///< From the start of the run.
  Duration freeze_length{};
  std::vector<Crowd> crowds;

  bool is_healthy(const Crowd& crowd) const { return freeze_length == 0s && !crowd.faults.any(); }
};

Job draw_job(std::uint64_t seed);

/// The command line of one shard of a crowd. It writes the files that it names, which last until the next
/// call.
std::vector<std::string> arguments_of(const Job& job, std::size_t group, std::uint32_t shard);

std::string describe(const Job& job);

}  // namespace hello::simulation::users
