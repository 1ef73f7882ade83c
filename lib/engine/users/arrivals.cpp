// Users that arrive on a schedule, whatever the server does. One that finds no room is treated as a late
// request is: its first request counts from when it was due, and after `--timeout` it counts as unsent.

#include <deque>

#include "engine/users/population.hpp"
#include "engine/users/user_log.hpp"

namespace hello::load {
namespace {

class Arrivals final : public Population {
 public:
  explicit Arrivals(const Context& context)
      : Population(context),
        room_(context.thread.share_of(context.settings.own_connections())),
        schedule_(RateProfile::constant(context.settings.user_rate()->per_second), context.settings.arrival,
                  context.settings.seed, context.settings.user_rate()->most,
                  {context.settings.shard, context.settings.own_connections(), context.thread}),
        vacant_{{&context.sessions.front(), TimePoint()}} {}

 private:
  struct Place {
    Session* session;
    TimePoint left_at;
  };

  TimePoint next_due() const { return time_at(schedule_.next()); }
  bool has_room() const { return !vacant_.empty() || context_.sessions.size() < room_; }

  TimePoint catch_up(TimePoint now) override {
    const Duration patience = context_.shared.timeout();
    drop(now - patience, now);
    admit_due(now);
    const TimePoint due = next_due();
    return due == kNever || has_room() ? due : due + patience;
  }

  void admit_due(TimePoint now) {
    while (next_due() <= now && has_room() && is_running()) {
      const TimePoint due = next_due();
      Session& session = take_place(due);
      const std::uint64_t index = schedule_.position();
      schedule_.advance();
      admit(session, index, UserAgent::Stay::kOneRound, due, context_.shared.loop.now());
    }
  }

  /// The place that was left last is the warmest. But a user who is admitted late takes one that was free
  /// when it was due, if there is any, since waiting for a place would count as the server's time.
  Session& take_place(TimePoint due) {
    const auto was_free = [&](const Place& place) { return place.left_at <= due + kLongLapse; };
    if (vacant_.empty() || (!was_free(vacant_.front()) && context_.sessions.size() < room_))
      return add_session();
    const bool takes_newest = was_free(vacant_.back());
    Session& session = *(takes_newest ? vacant_.back() : vacant_.front()).session;
    takes_newest ? vacant_.pop_back() : vacant_.pop_front();
    return session;
  }

  /// Many go at once if their ages are within 0.1% of each other, so that the cost does not depend on the
  /// rate.
  void drop(TimePoint due_by, TimePoint now) {
    const Span& window = context_.phases.window();
    for (TimePoint oldest; (oldest = next_due()) <= due_by;) {
      const TimePoint phase_end = oldest < window.start ? window.start : window.end;
      const TimePoint alike_until = std::min({due_by, phase_end, oldest + (now - oldest) / 1024});
      const std::uint64_t count = schedule_.skip(to_seconds(alike_until - start_));
      context_.shared.recorder.unsent(oldest, count, now);
      context_.shared.user_log->dropped(count, oldest);
    }
  }

  bool expects_more() const override { return !schedule_.count_reached(); }

  void on_vacated(Session& session) override {
    vacant_.push_back({&session, context_.shared.loop.now()});
    if (vacant_.size() == 1) look_again_soon();
  }

  void on_stop(TimePoint now) override {
    admit_due(now);
    drop(now, now);
  }

  const std::uint64_t room_;
  Schedule schedule_;
  std::deque<Place> vacant_;  ///< In the order in which they were left.
};

}  // namespace

std::unique_ptr<Population> make_arrivals(const Population::Context& context) {
  return std::make_unique<Arrivals>(context);
}

}  // namespace hello::load
