#include "engine/pace/pacer.hpp"

#include <utility>

namespace hello::load {

void Pacer::begin(Phase phase) {
  const bool is_warmup = phase == Phase::kWarmup;
  span_ = is_warmup ? &phases_.warmup() : &phases_.window();
  if (!is_warmup && settings_.count) numbers_.forget();
  const RateProfile* rate = settings_.request_rate();
  if (rate == nullptr) return;
  schedule_.emplace(is_warmup ? RateProfile::constant(rate->opening_rate()) : *rate, settings_.arrival,
                    settings_.seed, is_warmup ? std::nullopt : settings_.count,
                    Schedule::Part{settings_.shard, settings_.own_connections(), thread_});
  look_ahead();
}

void Pacer::release(TimePoint now) {
  time_held_ += now - std::exchange(held_since_, kNever);
  if (schedule_) look_ahead();
}

void Pacer::look_ahead() {
  const double seconds = schedule_->next();
  next_due_ = std::isinf(seconds) ? kNever : start() + from_seconds(seconds);
}

std::optional<DueRequest> Pacer::take_scheduled(TimePoint now) {
  if (span_ == &phases_.warmup() && now >= span_->end) next_due_ = kNever;
  const TimePoint due = next_due();
  if (due > now) return std::nullopt;
  const std::uint64_t position = schedule_->position();
  schedule_->advance();
  look_ahead();
  if (const Timetable* timetable = settings_.request_rate()->timetable())
    return DueRequest{span_ == &phases_.warmup() ? timetable->size() + position : position, due};
  return DueRequest{settings_.shard.position(*numbers_.take()), due};
}

std::optional<Pacer::Backlog> Pacer::drop(TimePoint due_by, TimePoint now) {
  const TimePoint oldest = next_due();
  if (oldest > due_by) return std::nullopt;
  const TimePoint alike_until = std::min({due_by, end(), oldest + (now - oldest) / 1024});
  const std::uint64_t count = schedule_->skip(to_seconds(alike_until - start()));
  look_ahead();
  return Backlog{oldest, count};
}

std::uint64_t Pacer::drop_rest() {
  std::uint64_t count = 0;
  for (; next_due() != kNever; look_ahead()) count += schedule_->skip(to_seconds(end() - start()));
  return count;
}

bool Pacer::finished(TimePoint now) const {
  return follows_schedule() ? next_due() == kNever : now >= span_->end || count_reached();
}

bool Pacer::count_reached() const {
  return follows_schedule() ? schedule_ && schedule_->count_reached() : numbers_.exhausted();
}

}  // namespace hello::load
