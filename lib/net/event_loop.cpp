#include "net/event_loop.hpp"

namespace hello::net {

void Timer::start_at(TimePoint time) {
  cancel();
  time_ = time;
  // A timer that is set again for its next period is mostly the last.
  auto& timers = loop_.timers_;
  timers.empty() || std::prev(timers.end())->time_ > time ? static_cast<void>(timers.insert(*this))
                                                          : timers.push_back(*this);
}

void Timer::start_after(Duration delay) {
  start_at(loop_.now() + delay);
}

void EventLoop::expire_timers(TimePoint now, int most) {
  for (int left = most; left > 0 && next_expiry() <= now; --left) {
    Timer& timer = *timers_.begin();
    timer.cancel();
    timer.on_expiry_();
  }
}

}  // namespace hello::net
