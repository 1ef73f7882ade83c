#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/clock.hpp"
#include "base/descriptor.hpp"
#include "results/finding.hpp"

namespace hello::load {

/// The file of `--request_log`, which a thread of its own writes. Any thread may add to it, and none waits.
class RequestLog {
 public:
  /// With `over`, only the requests that take longer, or that fail, are wanted. Throws a UsageError if the
  /// file cannot be written, or holds anything but an earlier log.
  RequestLog(const std::string& path, std::optional<Duration> over);
  ~RequestLog();

  /// A valid request is wanted if it took longer than this.
  Duration bar() const { return bar_; }

  /// Takes whole lines. They are dropped if too many are waiting.
  void offer(std::string lines);

  /// Writes what is waiting, for as long as the file takes any of it. Returns a warning if lines were lost.
  std::optional<stats::Finding> finish();

 private:
  void write_until_finished();
  /// Returns what could not be written.
  std::string_view write(std::string_view lines);

  Descriptor file_;
  const Duration bar_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::uint64_t dropped_lines_ = 0;
  bool is_finishing_ = false;
  int error_ = 0;  ///< The writer's own, until it has ended.
  std::thread writer_;
};

}  // namespace hello::load
