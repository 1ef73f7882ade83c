#pragma once

#include <atomic>
#include <memory>

#include "engine/pace/dispatcher.hpp"
#include "engine/thread_meter.hpp"
#include "engine/users/population.hpp"
#include "engine/users/user_log.hpp"
#include "engine/workload.hpp"

namespace hello::load {

/// What all workers of a group share.
struct GroupContext {
  const RunSettings& run;
  const LoadSettings& settings;
  const Workload& workload;
  RequestNumbers numbers;
  std::function<void()> wake_runner;   ///< Has the runner look at the workers' status again.
  std::function<void()> wake_workers;  ///< Calls `Worker::wake` on each. Only from the window's start on.
  Handover handover{wake_workers};
  std::unique_ptr<StepTable> step_table = StepTable::make(workload, settings.limited_steps);
  std::atomic<std::uint32_t> workers_running = 0;
  std::atomic<std::uint64_t> open_connections = 0;
  std::atomic<TimePoint> last_closed{};  ///< When an open connection last ended, in any thread.
  std::atomic<bool> gave_up = false;     ///< One thread has, so all do.
  Headcount headcount;
  std::vector<http::Target> other_channels;
  RequestSampler::Setting sampling;
};

/// One group's part on one thread. It wires a loop, clients, a pacer and a recorder together, follows the
/// phases, times requests out, and decides when its part is over. The runner calls the public functions.
class Worker final : private ThreadContext::Listener, private http::HttpClient::Observer {
 public:
  /// Why a worker's part ended.
  enum class Ending {
    kTimeUp,       ///< The window ended, or the run was interrupted.
    kNothingLeft,  ///< The count was reached, or every user was done.
    kGaveUp,       ///< Only a count could end the run, and the server stayed unreachable.
    kException,
  };

  struct Report {
    Recorder::Recording recording;
    ThreadMeter::Usage usage;
    TimePoint ended;
    Ending ending = Ending::kTimeUp;
    /// How long users had been waiting for a connection when the other connections used up the count.
    std::vector<Duration> unserved_waits;
    bool times_arrivals = false;
    std::string_view out_of_data;  ///< Why users stopped while there was more to send, or empty.
    std::optional<http::Failure> first_open_failure;
    bool out_of_ports = false;
    bool out_of_descriptors = false;
  };

  /// Starts connecting once `loop` runs, and calls `on_done` there when its part is over. The loop must have
  /// stopped before the worker is destroyed.
  Worker(GroupContext& group, net::EventLoop& loop, const Phases& phases, const http::Target& target,
         Shard thread, std::function<void()> on_done);

  /// Hands the thread the newest state of the phases.
  void follow(const Phases& phases);

  /// Has the thread look again at what all threads share. Any thread may call it.
  void wake();

  /// Has the thread fill `reading` in and then wake the runner, unless its part is over.
  void fill(Reading& reading);
  /// If its part is over, fills `reading` in on the caller's thread and returns true. Not after
  /// `take_report`.
  bool fill_if_done(Reading& reading) const;

  // For a run that is conducted. Each has the thread act, and then wake the runner.
  /// Starts nothing that falls due from now on. `is_idle` is set once nothing is left in flight.
  void hold();
  void release();
  /// Moves the figures since the last sample, or since `release`, into `sample`, and sets `has_sample`.
  void ask_for_sample();

  /// On its thread: an exception has ended the loop.
  void abandon(const std::exception& error);
  /// Once the loop has ended.
  Report take_report() { return std::move(report_); }

  // The worker's status, for any thread.
  std::atomic<std::uint64_t> first_attempts_opened = 0;
  std::atomic<std::uint64_t> first_attempts_failed = 0;
  std::atomic<bool> settled = false;  ///< The warm-up is over, and none of its requests is left.
  std::atomic<bool> is_idle = false;
  std::atomic<bool> has_sample = false;
  stats::Result sample;
  std::atomic<bool> done = false;
  std::atomic<bool> threw = false;
  std::uint64_t valid_so_far() const { return recorder_.valid_so_far.get(); }
  std::uint64_t progress_so_far() const { return recorder_.progress_so_far.get(); }
  std::uint64_t failed_so_far() const { return recorder_.failed_so_far.get(); }

 private:
  /// Counts the connections of the other channels, which have no say in when the run starts or gives up.
  class OtherChannelObserver final : public http::HttpClient::Observer {
   public:
    explicit OtherChannelObserver(Worker& worker) : worker_(worker) {}

   private:
    void on_opened(const http::Opening& opening, bool) override {
      worker_.recorder_.opened(opening, worker_.loop_.now());
    }
    void on_open_failed(const http::Failure& failure, bool) override { worker_.note_open_failure(failure); }

    Worker& worker_;
  };

  void on_opened(const http::Opening& opening, bool first_attempt) override;
  void on_open_failed(const http::Failure& failure, bool first_attempt) override;
  void on_closed() override;
  void on_progress(Session& session, TimePoint now) override;
  void on_open_failed(Session& session, const http::Failure& failure, TimePoint now) override;

  void add_users(Shard thread);
  void note_open_failure(const http::Failure& failure);
  void count_first_attempt(std::atomic<std::uint64_t>& outcomes);
  void enter_phase(TimePoint now);
  void time_out_requests();
  void on_idle(Session& session, TimePoint now);
  void end_if_over(TimePoint now);
  bool should_give_up(TimePoint now) const;
  void close(Session& session, TimePoint now);
  void count_connections(stats::Connections& connections, TimePoint now) const;
  void end(Ending ending, TimePoint now);

  GroupContext& group_;
  net::EventLoop& loop_;
  std::function<void()> on_done_;
  Phases phases_;
  Phase phase_ = Phase::kConnecting;  ///< The one that the thread has entered.
  TimePoint next_phase_at_ = kNever;
  Recorder recorder_;
  Pacer pacer_;
  OtherChannelObserver other_channel_observer_{*this};
  std::deque<http::HttpClient> clients_;  ///< By channel.
  http::HttpClient& client_;              ///< The target's.

  std::optional<UserLog> user_log_;
  std::deque<Session> sessions_;
  ThreadContext thread_;
  Dispatcher dispatcher_;
  std::unique_ptr<Population> population_;  ///< Null unless users come and go.
  ThreadMeter meter_;
  net::Timer phase_timer_;
  net::Timer timeout_timer_;
  std::size_t closed_sessions_ = 0;
  bool winding_down_ = false;  ///< No further request will start, so idle connections are closed.
  TimePoint sample_began_;
  double cpu_at_sample_ = 0;
  Report report_;
};

}  // namespace hello::load
