#include "load/outage_log.hpp"

namespace hello::load {
namespace {

constexpr std::uint64_t kFewestFailures = 3;
constexpr Duration kShortestOutage = std::chrono::milliseconds(10);

}  // namespace

void OutageLog::failed(TimePoint began, TimePoint now) {
  // The server was still working after this request began, so its failure says nothing of the time since.
  if (began < last_success_) return;
  stretch_ = {failures_++ == 0 ? began : std::min(stretch_.start, began), now};
  last_was_unreachable_ = false;
}

void OutageLog::unreachable(TimePoint began, TimePoint now) {
  failed(std::max(began, last_success_), now);
  is_certain_ = last_was_unreachable_ = true;
}

void OutageLog::reached(TimePoint now) {
  if (last_was_unreachable_) succeeded(now, now);
}

void OutageLog::end_stretch(TimePoint end) {
  stretch_.end = std::max(stretch_.end, end);
  if (is_certain_ || (failures_ >= kFewestFailures && stretch_.end - stretch_.start >= kShortestOutage))
    outages_.push_back(stretch_);
  failures_ = 0;
  is_certain_ = last_was_unreachable_ = false;
}

std::vector<Span> OutageLog::finish(TimePoint now) {
  if (failures_ > 0) end_stretch(now);
  return std::move(outages_);
}

std::vector<Span> intersect(const std::vector<Span>& a, const std::vector<Span>& b) {
  std::vector<Span> both;
  for (auto first = a.begin(), second = b.begin(); first != a.end() && second != b.end();) {
    const Span common{std::max(first->start, second->start), std::min(first->end, second->end)};
    if (common.start < common.end) both.push_back(common);
    ++(first->end < second->end ? first : second);
  }
  return both;
}

}  // namespace hello::load
