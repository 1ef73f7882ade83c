#pragma once

#include <boost/intrusive/set_hook.hpp>
#include <functional>
#include <memory>

#include "base/clock.hpp"
#include "net/buffer.hpp"

namespace hello::net {

/// One thread's sockets, timers and buffers. Everything made on a loop is used only by the thread that runs
/// it, and is destroyed before it.
class EventLoop {
 public:
  struct Impl;

  /// Throws a StartError when there are no descriptors left.
  EventLoop();
  ~EventLoop();

  /// Returns after `stop`.
  void run();
  /// Does what is due now, without waiting.
  void catch_up();

  /// Runs `task` on the loop. `post` and `stop` are the only calls that are safe from other threads.
  void post(std::function<void()> task);
  void stop();

  BufferPool& buffers() { return buffers_; }

  /// Shared by all streams, so that it stays in the cache and an idle connection holds no buffer.
  struct Scratch {
    char received[256 * 1024];
    char decrypted[sizeof received + 64 * 1024];  ///< OpenSSL may have held some back from the read before.
  };
  Scratch& scratch() { return *scratch_; }

  /// For `lib/net` alone, which keeps Asio's headers away from everything else.
  Impl& impl() { return *impl_; }

 private:
  BufferPool buffers_;
  std::unique_ptr<Scratch> scratch_{new Scratch};
  std::unique_ptr<Impl> impl_;
};

/// Calls a function once at a given time. Starting, cancelling and destroying it take effect at once and
/// allocate nothing.
class Timer
    : public boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  Timer(EventLoop& loop, std::function<void()> on_expiry) : loop_(loop), on_expiry_(std::move(on_expiry)) {}

  void start_at(TimePoint time);
  void start_after(Duration delay) { start_at(Clock::now() + delay); }

  /// Expires as soon as the current callback has returned.
  void start_soon();

  void cancel() { unlink(); }
  bool pending() const { return is_linked(); }

  bool operator<(const Timer& other) const { return time_ < other.time_; }

 private:
  friend struct EventLoop::Impl;

  EventLoop& loop_;
  std::function<void()> on_expiry_;
  TimePoint time_;
};

}  // namespace hello::net
