#include "engine/phases.hpp"

namespace hello::load {

std::string_view describe(Phase phase) {
  constexpr std::string_view kNames[] = {"connecting", "waiting",   "warming up",
                                         "warming up", "measuring", "finishing"};
  return kNames[static_cast<std::size_t>(phase)];
}

Phases::Phases(const RunSettings& settings, bool has_count)
    : has_warmup_(settings.warm_up_until_steady || settings.warmup > Duration::zero()),
      has_count_(has_count),
      warmup_length_(settings.warm_up_until_steady ? std::nullopt : std::optional(settings.warmup)),
      window_length_(settings.duration) {}

void Phases::start(TimePoint time) {
  if (interrupted_) return;
  if (!has_warmup_) return open_window(time);
  warmup_.start = time;
  if (warmup_length_) end_warmup(time + *warmup_length_);
}

void Phases::end_warmup(TimePoint time) {
  if (interrupted_) return;
  warmup_.end = time;
  if (!needs_settling()) open_window(time);
}

void Phases::open_window(TimePoint time) {
  if (interrupted_) return;
  window_ = {time, window_length_ ? time + *window_length_ : kNever};
}

void Phases::interrupt(TimePoint time) {
  if (interrupted_) return;
  interrupted_ = time;
  for (TimePoint* moment : {&warmup_.start, &warmup_.end, &window_.start, &window_.end})
    *moment = std::min(*moment, time);
}

Phases Phases::of_group(const LoadSettings& group) const {
  Phases own = *this;
  if (group.start_after > Duration()) {
    own.has_warmup_ = false;
    own.warmup_ = {};
  }
  if (window_.start == kNever) return own;
  own.window_.start = std::min(window_.start + group.start_after, window_.end);
  if (group.duration) own.end_window(own.window_.start + *group.duration);
  return own;
}

Phase Phases::at(TimePoint time) const {
  if (time >= window_.end) return Phase::kDrain;
  if (time >= window_.start) return Phase::kMeasure;
  if (time >= warmup_.end) return Phase::kSettling;
  if (time >= warmup_.start) return Phase::kWarmup;
  return connected_ ? Phase::kWaiting : Phase::kConnecting;
}

TimePoint Phases::next_change(TimePoint time) const {
  TimePoint next = kNever;
  for (const TimePoint moment : {warmup_.start, warmup_.end, window_.start, window_.end}) {
    if (moment > time) next = std::min(next, moment);
  }
  return next;
}

}  // namespace hello::load
