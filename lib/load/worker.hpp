#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "load/pacer.hpp"

namespace hello::load {

/// What a run's threads share.
struct Crew {
  const RunSettings& settings;
  const Workload& workload;
  RequestNumbers numbers;
  std::function<void()> notify;  ///< Tells the runner to look at the workers again.
  std::atomic<std::uint64_t> open_connections = 0;
};

/// One thread of a run: its event loop, its links and its part of the result. The runner calls the public
/// functions, which post to the thread.
class Worker final : private Link::Owner {
 public:
  struct Report {
    stats::Result result;
    std::optional<TimePoint> last_answer;
    TimePoint ended;
    bool count_reached = false;
    bool gave_up = false;
    double cpu_seconds = 0;  ///< Inside the window.
    std::uint64_t warmup_failures = 0;
    std::optional<http::Failure> first_open_failure;
    bool out_of_ports = false;
    bool out_of_descriptors = false;
  };

  /// Starts connecting.
  Worker(Crew& crew, const http::Target& target, Shard thread);
  ~Worker();

  void warm_up(TimePoint start);
  /// Starts no more warm-up requests, and becomes `quiet` when none is in flight.
  void end_warmup(TimePoint end);
  /// `end` is kNever if only the count ends the run. A warm-up that is still going runs straight into it.
  void measure(TimePoint start, TimePoint end);
  void interrupt(TimePoint now);

  /// Waits for the thread.
  Report finish();

  // From any thread.
  std::atomic<std::uint64_t> first_attempts_opened = 0;
  std::atomic<std::uint64_t> first_attempts_failed = 0;
  std::atomic<bool> quiet = false;
  std::atomic<bool> done = false;
  std::uint64_t valid_so_far() const { return recorder_.valid_so_far.get(); }
  std::uint64_t failed_so_far() const { return recorder_.failed_so_far.get(); }

 private:
  enum class State { kConnecting, kWarmup, kMeasure, kDrain, kDone };

  struct Meter {
    double cpu_seconds = 0;
    std::uint64_t delivered = 0;
    std::uint64_t received = 0;
  };

  void on_opened(Link& link) override;
  void on_open_failed(Link& link, const http::Failure& failure) override;
  void on_closed(Link& link) override;
  void on_ready(Link& link, TimePoint now) override;

  void connect_more(std::size_t most);
  void note_first_attempt(const Link& link, std::atomic<std::uint64_t>& outcomes);
  void plan_change(TimePoint when, State state);
  void change_state();
  void tick();
  void review(TimePoint now);
  Meter read_meter() const;
  void close_meter();
  void conclude(TimePoint now);

  Crew& crew_;
  http::Target target_;
  net::EventLoop loop_;
  Recorder recorder_;
  RequestNumbers::Batch numbers_;
  std::vector<std::unique_ptr<Link>> links_;
  Link::Context link_context_;
  std::unique_ptr<Pacer> pacer_;

  State state_ = State::kConnecting;
  State next_state_ = State::kConnecting;
  TimePoint change_time_ = kNever;
  TimePoint warmup_start_ = kNever;
  TimePoint warmup_end_ = kNever;
  TimePoint window_start_ = kNever;
  TimePoint window_end_ = kNever;
  net::Timer change_;
  net::Timer tick_;

  std::size_t links_begun_ = 0;
  std::size_t links_open_ = 0;
  std::optional<TimePoint> unreachable_since_;
  bool winding_down_ = false;
  std::optional<Meter> meter_at_start_;
  Meter in_window_;
  Report report_;
  std::jthread thread_;
};

}  // namespace hello::load
