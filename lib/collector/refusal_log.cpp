#include "collector/refusal_log.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::server {
namespace {

constexpr std::size_t kLongestCause = 500;

}  // namespace

RefusalLog::RefusalLog() : RefusalLog([](const std::string& line) { LOG(WARNING) << line; }) {}

void RefusalLog::note(const Entry& entry, TimePoint now) {
  const std::lock_guard lock(mutex_);
  if (now >= period_end_) {
    report_left_out();
    written_.clear();
    period_end_ = now + kPeriod;
  }
  if (!has_room_for(entry)) {
    ++left_out_;
    return;
  }
  written_.push_back(
      {std::string(entry.peer), std::string(entry.kind), std::string(entry.cause.substr(0, kLongestCause))});
  write_(fmt::format("{} from {}: {}: {}", printable(entry.what), entry.peer, entry.kind,
                     printable(entry.cause, kLongestCause)));
}

bool RefusalLog::has_room_for(const Entry& entry) const {
  if (written_.size() >= kMostLines) return false;
  std::size_t of_its_kind = 0;
  for (const Written& line : written_) {
    if (line.peer != entry.peer || line.kind != entry.kind) continue;
    if (++of_its_kind == kMostLinesOfAKind || line.cause == entry.cause.substr(0, kLongestCause))
      return false;
  }
  return true;
}

void RefusalLog::report_left_out() {
  if (left_out_ == 0) return;
  write_("Refusals and losses left out of the log: " + format_count(std::exchange(left_out_, 0)) + ".");
}

}  // namespace hello::server
