#include "engine/users/population.hpp"

#include <cmath>

#include "engine/users/user_log.hpp"

namespace hello::load {

Population::Population(const Context& context)
    : context_(context), timer_(context.shared.loop, [this] { on_timer(); }) {
  context_.sessions.emplace_back(context_.shared, std::vector<std::unique_ptr<User>>());
}

void Population::begin(TimePoint start) {
  start_ = start;
  is_running_ = true;
  timer_.start_soon();
}

void Population::stop(TimePoint now) {
  is_stopping_ = true;
  if (is_running()) on_stop(now);
  is_stopping_ = false;
  halt();
}

void Population::halt() {
  is_running_ = false;
  timer_.cancel();
}

void Population::on_timer() {
  const TimePoint next = catch_up(context_.shared.loop.now());
  if (is_running() && next != kNever && !timer_.pending()) timer_.start_at(next);
}

TimePoint Population::time_at(double seconds) const {
  if (std::isinf(seconds)) return kNever;
  const TimePoint time = start_ + from_seconds(seconds);
  return time < context_.phases.window().end ? time : kNever;
}

void Population::admit(Session& session, std::uint64_t index, UserAgent::Stay stay, TimePoint due,
                       TimePoint now) {
  ++present_;
  context_.shared.user_log->arrived(1, now);
  session.admit(context_.workload.make_user({index, context_.thread.rank}), stay, due, now);
}

void Population::on_idle(Session& session, TimePoint now) {
  if (!session.is_occupied() || !session.has_no_user_left()) return;
  session.vacate(now);
  --present_;
  context_.shared.user_log->left(now);
  on_vacated(session);
}

}  // namespace hello::load
