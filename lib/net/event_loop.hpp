#pragma once

#include <algorithm>
#include <boost/intrusive/set.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "net/buffer.hpp"
#include "net/endpoint.hpp"
#include "net/socket.hpp"

namespace hello::net {

class EventLoop;

/// Calls a function once, at a time on its loop's clock. Starting, cancelling and destroying it take effect
/// at once and allocate nothing.
class Timer
    : public boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  Timer(EventLoop& loop, std::function<void()> on_expiry) : loop_(loop), on_expiry_(std::move(on_expiry)) {}

  void start_at(TimePoint time);
  void start_after(Duration delay);

  /// Expires once the loop has handled the events that it has in hand.
  void start_soon() { start_at(TimePoint::min()); }

  void cancel() { unlink(); }
  bool pending() const { return is_linked(); }

  bool operator<(const Timer& other) const { return time_ < other.time_; }

 private:
  friend class EventLoop;

  EventLoop& loop_;
  std::function<void()> on_expiry_;
  TimePoint time_;
};

/// One thread's clock, timers, sockets and buffers. Code that gets all four from its loop runs unchanged on
/// the real machine (`SystemLoop`) and in a `Simulation`.
///
/// Everything made on a loop is used only by the thread that runs it, and is destroyed before it.
class EventLoop {
 public:
  using ExceptionHandler = std::function<void(const std::exception&)>;

  /// A socket that is connecting, or else the errno that prevented it.
  struct Connecting {
    std::unique_ptr<Socket> socket;
    int error = 0;
  };

  /// Space that all of the loop's connections read into, so that it stays in the cache and an idle connection
  /// holds no buffer.
  struct Scratch {
    char received[256 * 1024];
    char decrypted[sizeof received + 64 * 1024];  ///< OpenSSL may have held some back from the read before.
  };

  virtual ~EventLoop() = default;

  virtual TimePoint now() const = 0;
  /// The CPU time that the loop's thread has used. Call it on that thread.
  virtual double cpu_seconds() const = 0;

  /// Handles events until `stop`. A `stop` that came earlier counts too.
  virtual void run() = 0;
  /// Handles the events that are already there, without waiting.
  virtual void run_ready() = 0;

  /// Runs the loop on a thread of its own. An exception from a callback ends that run, and goes to
  /// `on_exception` on the same thread. Without a handler it ends the process.
  virtual void run_in_background(ExceptionHandler on_exception) = 0;
  /// Waits until the background run has ended. Does nothing if there is none.
  virtual void join() = 0;

  /// Runs `task` on the loop. `post` and `stop` are the only calls that are safe from other threads.
  virtual void post(std::function<void()> task) = 0;
  virtual void stop() = 0;

  /// `source`, if not null, is the local address to connect from.
  virtual Connecting connect(const Endpoint& peer, const Endpoint* source) = 0;

  /// Lets the output of timers that expire together leave together, a few microseconds later.
  void batch_timers() { batches_timers_ = true; }

  /// From now on each read asks the kernel when its bytes came. Call it before the sockets open.
  void time_arrivals() { times_arrivals_ = true; }
  bool times_arrivals() const { return times_arrivals_; }

  /// For a loop that runs a user's code, which may keep it from its sockets for long. Call it before they
  /// open.
  void expect_slow_code() { quick_runs_needed_ = kQuickRunsNeeded; }

  /// Such code has run for `time`.
  void note_code_ran(Duration time) {
    if (quick_runs_needed_)
      quick_runs_needed_ = time > kSlowCode ? kQuickRunsNeeded : std::max(0, *quick_runs_needed_ - 1);
  }
  /// While that code is slow, each write leaves at once, and each read asks the kernel when its bytes came.
  bool is_wary() const { return quick_runs_needed_ > 0; }

  bool reads_stamps() const { return times_arrivals_ || is_wary(); }
  bool may_read_stamps() const { return times_arrivals_ || quick_runs_needed_; }

  BufferPool& buffers() { return buffers_; }
  Scratch& scratch() { return *scratch_; }

 protected:
  /// kNever if no timer is pending.
  TimePoint next_expiry() const { return timers_.empty() ? kNever : timers_.begin()->time_; }
  /// Bounded, so that timers which keep restarting each other leave the sockets their turn.
  static constexpr int kMostTimersInTurn = 1024;
  void expire_timers(TimePoint now, int most = kMostTimersInTurn);
  bool batches_timers() const { return batches_timers_; }

 private:
  friend class Timer;

  static constexpr Duration kSlowCode = std::chrono::microseconds(200);
  static constexpr int kQuickRunsNeeded = 1000;

  bool batches_timers_ = false;
  bool times_arrivals_ = false;
  std::optional<int> quick_runs_needed_;
  BufferPool buffers_;
  std::unique_ptr<Scratch> scratch_{new Scratch};
  boost::intrusive::multiset<Timer, boost::intrusive::constant_time_size<false>> timers_;
};

using LoopFactory = std::function<std::unique_ptr<EventLoop>()>;

}  // namespace hello::net
