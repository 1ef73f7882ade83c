#include "net/system_loop.hpp"

#include <sys/eventfd.h>

#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "net/system_socket.hpp"

namespace hello::net {

namespace asio = boost::asio;
using namespace std::chrono_literals;

constexpr int kTimersInBatch = BulkIo::kMostTransfers;

/// Sleeps in Asio until an exact time, or until the poller has events.
class SystemLoop::PreciseWait {
 public:
  explicit PreciseWait(const Poller& poller) : events_(context_, poller.descriptor()) {}
  ~PreciseWait() { events_.release(); }

  /// Returns whether the poller has events. It may return early.
  bool until(TimePoint time) {
    if (!std::exchange(awaits_events_, true))
      events_.async_wait(asio::posix::stream_descriptor::wait_read, [this](auto) { awaits_events_ = false; });
    if (time != alarm_time_) {
      alarm_.expires_at(alarm_time_ = time);
      alarm_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) alarm_time_ = kNever;
      });
    }
    context_.restart();
    context_.run_one();
    return !awaits_events_;
  }

 private:
  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};  // Only the loop's thread touches it.
  asio::posix::stream_descriptor events_;
  asio::steady_timer alarm_{context_};
  TimePoint alarm_time_ = kNever;
  bool awaits_events_ = false;
};

SystemLoop::SystemLoop() try
    : precise_wait_(std::make_unique<PreciseWait>(poller_)),
      mail_signal_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  const int error = mail_signal_ ? poller_.watch(mail_signal_.get(), *this, false) : errno;
  if (error != 0) throw std::system_error(error, std::generic_category());
} catch (const std::runtime_error& error) {
  throw StartError(std::string("cannot make an event loop: ") + error.what() + "; see 'ulimit -n'");
}

SystemLoop::~SystemLoop() = default;

double SystemLoop::cpu_seconds() const {
  return thread_cpu_seconds();
}

void SystemLoop::run() {
  while (!std::exchange(stopped_, false)) {
    wait_for_events();
    if (!stopped_) run_timers();
  }
}

void SystemLoop::run_timers() {
  const TimePoint present = now();
  // After a pause, what arrived meanwhile came before the deadlines that have passed.
  if (times_arrivals() && present - std::exchange(timers_ran_, present) > 20ms) poller_.catch_up();
  if (!batches_timers()) return expire_timers(present);
  for (int left = kMostTimersInTurn; left > 0 && next_expiry() <= present; left -= kTimersInBatch)
    poller_.batch_output([&] { expire_timers(present, kTimersInBatch); });
}

void SystemLoop::wait_for_events() {
  const TimePoint expiry = next_expiry();
  const TimePoint present = now();
  if (expiry <= present) return static_cast<void>(poller_.dispatch(0));
  // Sleeping in the poller itself saves three system calls for each wake-up. But epoll counts in milliseconds
  // and may oversleep by 0.1% or 50 µs, so the last stretch before a timer is left to Asio.
  const Duration left = std::min<Duration>(expiry - present, 1h);
  const auto coarse = std::chrono::floor<std::chrono::milliseconds>(left - left / 256 - 100us);
  if (coarse > 0ms || precise_wait_->until(expiry))
    poller_.dispatch(static_cast<int>(std::max(coarse, 0ms).count()));
}

void SystemLoop::run_ready() {
  poller_.dispatch(0);
  expire_timers(now());
}

void SystemLoop::run_in_background(ExceptionHandler on_exception) {
  thread_ = std::jthread([this, on_exception = std::move(on_exception)] {
    try {
      run();
    } catch (const std::exception& error) {
      if (!on_exception) throw;
      on_exception(error);
    }
  });
}

void SystemLoop::join() {
  if (thread_.joinable()) thread_.join();
}

void SystemLoop::post(std::function<void()> task) {
  const std::lock_guard lock(mailbox_mutex_);
  mailbox_.push_back(std::move(task));
  if (mailbox_.size() == 1) ::eventfd_write(mail_signal_.get(), 1);
}

void SystemLoop::on_ready(Readiness) {
  // Each write to an eventfd is a new edge, so it need not be read.
  std::vector<std::function<void()>> tasks;
  {
    const std::lock_guard lock(mailbox_mutex_);
    tasks.swap(mailbox_);
  }
  for (const auto& task : tasks) task();
}

void SystemLoop::stop() {
  post([this] { stopped_ = true; });
}

EventLoop::Connecting SystemLoop::connect(const Endpoint& peer, const Endpoint* source) {
  return connect_system_socket(poller_, peer, source);
}

std::unique_ptr<Socket> SystemLoop::adopt(Descriptor socket) {
  return make_system_socket(poller_, std::move(socket));
}

std::unique_ptr<EventLoop> make_system_loop() {
  return std::make_unique<SystemLoop>();
}

}  // namespace hello::net
