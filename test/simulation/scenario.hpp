#pragma once

#include "../unit/run_shape.hpp"
#include "engine/phases.hpp"

namespace hello::simulation {

using namespace std::chrono_literals;
using load::Span;

/// A stretch of time, counted from the moment when the generator is launched.
struct Period {
  Duration start{};
  Duration length{};

  Span after(TimePoint launch) const { return {launch + start, launch + start + length}; }
};

/// How the modelled server behaves. As it stands, it answers every request after 1 ms.
struct ServerModel {
  /// What becomes of a connection beyond `most_connections`.
  enum class Excess { kWaits, kIsRefused, kIsDropped };
  /// How a connection ends after `requests_per_connection`.
  enum class Close { kAnnounced, kUnannounced, kReset };

  std::size_t workers = 1000;
  Duration service_time = 1ms;
  bool service_time_varies = false;
  std::size_t longest_queue = SIZE_MAX;  ///< A request beyond it gets a 503.
  Duration body_delay{};                 ///< From a response's header to its body.
  std::uint32_t most_streams = 100;

  // Shares of the requests.
  double never_answered = 0;
  double slow_errors = 0;  ///< A 504 after `slow_error_time`.
  double quick_errors = 0;
  double resets = 0;  ///< Of the stream in HTTP/2, and of the connection in HTTP/1.1.
  Duration slow_error_time = 1s;

  Period freeze;
  Period outage;       ///< It drops its connections, and does not listen.
  Period error_burst;  ///< Every request gets a 503.

  Duration handshake_time{};
  bool one_handshake_at_a_time = false;
  bool kernel_accepts = false;  ///< TCP connects at once, even if the server is not ready for the connection.
  std::size_t most_connections = SIZE_MAX;
  Excess excess = Excess::kWaits;
  std::uint64_t requests_per_connection = UINT64_MAX;
  Close close = Close::kAnnounced;
};

/// All that decides a simulated run.
struct Scenario {
  ServerModel server;
  Duration link_delay = 50us;  ///< One way.

  load::RunShape run;               ///< Without the rate.
  std::vector<load::Stage> stages;  ///< The rate. Empty for a closed loop.
  bool http2 = false;
  bool keep_alive = true;
  bool resend = false;
  Duration timeout = 30s;

  std::size_t steps = 0;        ///< 0 for a workload that has no named steps.
  Duration pause{};             ///< Users wait up to this long after each request.
  std::size_t upload_size = 0;  ///< Requests are GETs if it is 0, and otherwise POSTs.

  Period generator_freeze;
  Duration generator_freeze_repeats{};  ///< The time from one freeze to the next. 0 for a single one.
  Period later_generator_freeze;
  /// With it, only own_delay_test.cpp knows the truth of a generator that freezes.
  bool stamps_arrivals = false;
  std::optional<Duration> interruption;

  bool is_open_loop() const { return !stages.empty(); }
  void set_rate(double rate) { stages = {{1e6, rate, rate}}; }
  std::size_t threads() const { return std::min<std::size_t>(run.threads, run.connections); }
};

/// A small run of a few hundred requests. The same seed always gives the same one.
Scenario draw_scenario(std::uint64_t seed);

std::string describe(const Scenario& scenario);

}  // namespace hello::simulation
