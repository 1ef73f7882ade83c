#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "net/event_loop.hpp"
#include "net/poller.hpp"

namespace hello::net {

/// The event loop of the real machine: the steady clock, the kernel's sockets, and a thread.
class SystemLoop final : public EventLoop, private Watcher {
 public:
  /// The most that a loop opens for itself: the epoll set, the mail signal, three for Asio, and the io_uring.
  static constexpr std::uint64_t kOwnDescriptors = 6;

  /// Throws a StartError when there are no descriptors left.
  SystemLoop();
  ~SystemLoop() override;

  TimePoint now() const override { return Clock::now(); }
  double cpu_seconds() const override;
  void run() override;
  void run_ready() override;
  void run_in_background(ExceptionHandler on_exception) override;
  void join() override;
  void post(std::function<void()> task) override;
  void stop() override;
  Connecting connect(const Endpoint& peer, const Endpoint* source) override;

  /// Makes a connected, non-blocking descriptor one of this loop's sockets.
  std::unique_ptr<Socket> adopt(Descriptor socket);

  /// For watching descriptors that are not connections.
  Poller& poller() { return poller_; }

 private:
  class PreciseWait;

  /// Runs the tasks in the mailbox.
  void on_ready(Readiness readiness) override;
  void wait_for_events();
  void run_timers();

  Poller poller_;
  std::unique_ptr<PreciseWait> precise_wait_;
  bool stopped_ = false;
  TimePoint timers_ran_;

  Descriptor mail_signal_;
  std::mutex mailbox_mutex_;
  std::vector<std::function<void()>> mailbox_;
  std::jthread thread_;
};

std::unique_ptr<EventLoop> make_system_loop();

}  // namespace hello::net
