#include "engine/pace/handover.hpp"

namespace hello::load {
namespace {

/// With this many waiting, the other threads are not keeping up. The rest stay in their schedule, where they
/// cost nothing.
constexpr std::size_t kMostRequests = 4096;

}  // namespace

void Handover::count_stranded(bool stranded) {
  if (stranded) {
    ++stranded_threads_;
  } else if (--stranded_threads_ == 0) {
    wake_threads_();
  }
}

void Handover::give(Pacer& pacer, TimePoint now) {
  const std::lock_guard lock(mutex_);
  while (requests_.size() < kMostRequests) {
    const std::optional<DueRequest> request = pacer.take(now, now);
    if (!request) break;
    requests_.push(*request);
  }
  // If some were here before, no thread has room, and each looks again when it has.
  if (!requests_.empty() && oldest_.exchange(requests_.top().due) == kNever) wake_threads_();
}

std::optional<DueRequest> Handover::take(TimePoint due_by) {
  if (oldest() > due_by) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (requests_.empty() || requests_.top().due > due_by) return std::nullopt;
  const DueRequest request = requests_.top();
  requests_.pop();
  oldest_ = requests_.empty() ? kNever : requests_.top().due;
  if (!is_in_use()) wake_threads_();
  return request;
}

}  // namespace hello::load
