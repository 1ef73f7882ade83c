#include "workloads/websocket/late_faults.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "engine/ledger/assembly.hpp"

namespace hello::load {
namespace {

/// Makes up to `most` of the interval's valid requests failures, and returns how many.
std::uint64_t fail_in(stats::Interval& interval, std::uint64_t most, const std::string& cause,
                      stats::Traffic& traffic) {
  const std::uint64_t count = std::min(most, interval.valid);
  if (count == 0) return 0;
  const std::uint64_t sent = interval.payload_sent / interval.valid * count;
  const std::uint64_t received = interval.payload_received / interval.valid * count;
  interval.valid -= count;
  interval.failed += count;
  interval.errors[cause] += count;
  interval.payload_sent -= sent;
  interval.payload_received -= received;
  if (interval.phase == stats::Interval::Phase::kMeasure) {
    traffic.valid_responses -= std::min(traffic.valid_responses, count);
    traffic.payload_sent -= std::min(traffic.payload_sent, sent);
    traffic.payload_received -= std::min(traffic.payload_received, received);
  }
  return count;
}

void fail_last(stats::Result& result, std::uint64_t count, const std::string& cause, const std::string& got) {
  count = std::min(count, result.requests.valid);
  if (count == 0) return;
  result.requests.valid -= count;
  result.requests.failed += count;
  const stats::Failures first{.first_at = result.seconds,
                              .expected = "one reply to each message",
                              .got = got,
                              .url = stats::config_text(result.config, "url")};
  result.errors.try_emplace(cause, first).first->second.count += count;
  for (auto interval = result.intervals.rbegin(); interval != result.intervals.rend(); ++interval)
    count -= fail_in(*interval, count, cause, result.traffic);
  count_replies_as_messages(result);
}

}  // namespace

void count_late_faults(http::ws::ClientSettings::Remarks& remarks, stats::Result& result) {
  fail_last(result, remarks.late_duplicates.exchange(0), "duplicate",
            "a reply came again while none was awaited");
  fail_last(result, remarks.malformed_while_idle.exchange(0), "malformed",
            std::string(remarks.malformed_reason.load()) + ", while no reply was awaited");
}

}  // namespace hello::load
