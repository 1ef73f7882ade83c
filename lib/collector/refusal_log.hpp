#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace hello::server {

/// Tells the operator whose notifications are refused or lost, and why, without letting peers flood the log
/// or one peer hide another. Any thread may call it.
class RefusalLog {
 public:
  // In each period, no line is written twice.
  static constexpr Duration kPeriod = std::chrono::seconds(10);
  static constexpr std::size_t kMostLinesOfAKind = 3;  ///< For each peer.
  static constexpr std::size_t kMostLines = 30;

  struct Entry {
    std::string_view what;  ///< Such as `UDP-Notif`.
    std::string_view peer;
    std::string_view kind;   ///< A status or an outcome.
    std::string_view cause;  ///< May hold any bytes. They are escaped and cut short.
  };

  /// Writes warnings to the program's log.
  RefusalLog();
  explicit RefusalLog(std::function<void(const std::string&)> write) : write_(std::move(write)) {}
  ~RefusalLog() { report_left_out(); }

  /// The number of entries that were left out is written before the next period's first line, or at the end.
  void note(const Entry& entry, TimePoint now);

 private:
  struct Written {
    std::string peer;
    std::string kind;
    std::string cause;
  };

  bool has_room_for(const Entry& entry) const;
  void report_left_out();

  std::function<void(const std::string&)> write_;
  std::mutex mutex_;
  TimePoint period_end_ = TimePoint::min();
  std::vector<Written> written_;  ///< In this period.
  std::uint64_t left_out_ = 0;
};

}  // namespace hello::server
