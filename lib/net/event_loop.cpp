#include "net/event_loop.hpp"

namespace hello::net {

void Timer::start_at(TimePoint time) {
  cancel();
  time_ = time;
  loop_.timers_.insert(*this);
}

void Timer::start_after(Duration delay) {
  start_at(loop_.now() + delay);
}

void EventLoop::expire_timers(TimePoint now) {
  // Bounded, so that timers which keep restarting each other leave the sockets their turn.
  for (int left = 1024; left > 0 && next_expiry() <= now; --left) {
    Timer& timer = *timers_.begin();
    timer.cancel();
    timer.on_expiry_();
  }
}

}  // namespace hello::net
