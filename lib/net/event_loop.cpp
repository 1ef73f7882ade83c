#include <sys/eventfd.h>

#include <boost/asio/post.hpp>

#include "base/errors.hpp"
#include "net/event_loop_impl.hpp"

namespace hello::net {

EventLoop::Impl::Impl() {
  const int fd = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (fd < 0) throw boost::system::system_error(errno, boost::system::system_category());
  doorbell.assign(fd);
  await_mail();
}

void EventLoop::Impl::await_mail() {
  doorbell.async_read_some(asio::buffer(&rings, sizeof rings), [this](ErrorCode error, std::size_t) {
    if (error) return;
    std::vector<std::function<void()>> tasks;
    {
      const std::lock_guard lock(mailbox_mutex);
      tasks.swap(mailbox);
    }
    for (const auto& task : tasks) task();
    await_mail();
  });
}

void EventLoop::Impl::schedule(Timer& timer, TimePoint time) {
  timer.cancel();
  timer.time_ = time;
  timers.insert(timer);
  if (expiry_imminent) return;
  if (time == TimePoint::min()) {
    expiry_imminent = true;
    asio::post(context, [this] { expire_timers(); });
  } else {
    set_alarm(time);
  }
}

void EventLoop::Impl::set_alarm(TimePoint time) {
  if (time >= alarm_time) return;
  alarm_time = time;
  alarm.expires_at(time);
  alarm.async_wait([this](ErrorCode error) {
    if (error) return;
    alarm_time = kNever;
    expire_timers();
  });
}

void EventLoop::Impl::expire_timers() {
  expiry_imminent = true;
  const TimePoint now = Clock::now();
  // Bounded, so that timers which keep restarting each other leave the sockets their turn.
  for (int left = 1024; left > 0 && !timers.empty() && timers.begin()->time_ <= now; --left) {
    Timer& timer = *timers.begin();
    timer.cancel();
    timer.on_expiry_();
  }
  expiry_imminent = false;
  if (!timers.empty()) set_alarm(std::max(now, timers.begin()->time_));
}

EventLoop::EventLoop() {
  try {
    impl_ = std::make_unique<Impl>();
  } catch (const boost::system::system_error& error) {
    throw StartError("cannot make an event loop: " + error.code().message() + "; see 'ulimit -n'");
  }
}

EventLoop::~EventLoop() = default;

void EventLoop::run() {
  impl_->context.restart();
  impl_->context.run();
}

void EventLoop::catch_up() {
  impl_->context.restart();
  impl_->context.poll();
}

void EventLoop::post(std::function<void()> task) {
  const std::lock_guard lock(impl_->mailbox_mutex);
  impl_->mailbox.push_back(std::move(task));
  if (impl_->mailbox.size() == 1) ::eventfd_write(impl_->doorbell.native_handle(), 1);
}

void EventLoop::stop() {
  post([this] { impl_->context.stop(); });
}

void Timer::start_at(TimePoint time) {
  loop_.impl().schedule(*this, time);
}

void Timer::start_soon() {
  start_at(TimePoint::min());
}

}  // namespace hello::net
