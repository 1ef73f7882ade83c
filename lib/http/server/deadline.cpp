#include "http/server/deadline.hpp"

#include <algorithm>
#include <utility>

namespace hello::http {

bool Deadline::expired(const Activity& activity, TimePoint now) {
  using Phase = Activity::Phase;
  const Activity last = std::exchange(last_, activity);
  const bool is_new = began_ == kNever || activity.phase != last.phase || activity.request != last.request;
  if (is_new) began_ = now;
  const std::uint64_t moved = activity.bytes - std::min(activity.bytes, last.bytes);

  switch (activity.phase) {
    case Phase::kHeader:
    case Phase::kAbandoned:
      expiry_ = began_ + header_timeout_;
      break;
    case Phase::kIdle:
      expiry_ = began_ + idle_timeout_;
      break;
    case Phase::kWorking:
      expiry_ = kNever;
      break;
    case Phase::kBody:
    case Phase::kWrite: {
      const double earned =
          std::min(static_cast<double>(moved) / kSlowestBytesPerSecond, to_seconds(idle_timeout_));
      expiry_ = is_new ? now + idle_timeout_ : std::min(now + idle_timeout_, expiry_ + from_seconds(earned));
      break;
    }
    case Phase::kLinger:
      if (is_new || moved > 0) expiry_ = std::min(began_ + header_timeout_, now + kLingerSilence);
      break;
  }
  return now >= expiry_;
}

}  // namespace hello::http
