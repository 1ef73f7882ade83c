#include "engine/ledger/outage_log.hpp"

#include <utility>

namespace hello::load {
namespace {

constexpr std::uint64_t kFewestFailures = 3;
constexpr Duration kShortestOutage = std::chrono::milliseconds(10);

}  // namespace

void OutageLog::failed(TimePoint began, TimePoint now, bool timed_out) {
  is_failing_ = true;
  // A later request has succeeded, so this failure says nothing of the time since.
  if (began <= last_success_began_) return;
  began = std::max(began, last_success_);
  stretch_ = {failures_++ == 0 ? began : std::min(stretch_.start, began), now};
  last_was_unreachable_ = false;
  is_certain_ = is_certain_ || timed_out;
}

void OutageLog::unreachable(TimePoint began, TimePoint now) {
  failed(std::max(began, last_success_began_ + Duration(1)), now);
  is_certain_ = last_was_unreachable_ = true;
}

void OutageLog::reached(TimePoint now) {
  if (last_was_unreachable_) succeeded(now, now);
}

void OutageLog::end_stretch(TimePoint end) {
  // After a success that was reported late, a stretch may reach back into the one before.
  if (!outages_.empty()) stretch_.start = std::max(stretch_.start, outages_.back().end);
  const Span whole{stretch_.start, std::max(stretch_.end, end)};
  if (is_certain_ || (failures_ >= kFewestFailures && whole.end - whole.start >= kShortestOutage))
    outages_.push_back(whole);
  failures_ = 0;
  is_failing_ = is_certain_ = last_was_unreachable_ = false;
}

std::vector<Span> OutageLog::finish(TimePoint now) {
  if (is_failing_) end_stretch(now);

  return std::move(outages_);
}

}  // namespace hello::load
