#pragma once

#include "engine/phases.hpp"
#include "http/client/http_client.hpp"

namespace hello::load {

/// Measures what one thread used between `start` and `stop`, and how much of the window it was kept from
/// running.
class ThreadMeter {
 public:
  struct Usage {
    double cpu_seconds = 0;
    std::uint64_t bytes_delivered = 0;
    std::uint64_t bytes_received = 0;
    /// The thread had work, but was not let run: a CPU quota, a stop signal or a busy machine.
    Duration paused{};
  };

  /// All arguments outlive the meter.
  ThreadMeter(net::EventLoop& loop, const std::deque<http::HttpClient>& clients, const Phases& phases);

  /// Call it before the window begins, since a pause may begin earlier and reach into it.
  void watch_for_pauses();
  void start();
  /// Does nothing unless it is running.
  void stop();

  /// After `stop`. All zero if it never ran.
  const Usage& reading() const { return reading_; }

 private:
  void check_for_pause();
  std::uint64_t total(std::uint64_t (http::HttpClient::*bytes)() const) const;

  net::EventLoop& loop_;
  const std::deque<http::HttpClient>& clients_;
  const Phases& phases_;
  std::optional<Usage> at_start_;
  Usage reading_;
  net::Timer heartbeat_;  ///< Pending while it watches for pauses.
  TimePoint last_beat_;
  double cpu_at_last_beat_ = 0;
};

}  // namespace hello::load
