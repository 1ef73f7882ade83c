#pragma once

#include <array>
#include <functional>

#include "base/counter.hpp"
#include "http/client/http_client.hpp"
#include "load/response_check.hpp"
#include "stats/result.hpp"

namespace hello::load {

/// Turns one thread's outcomes into its part of the result. It is told the time, and never reads a clock.
///
/// A request belongs to the result if it was due inside the window. Rates count the valid responses that
/// arrive inside it, so those left over from a warm-up make up for those still in flight at the end.
class Recorder {
 public:
  struct Request {
    TimePoint due;
    TimePoint sent;
    std::size_t step = 0;
  };

  Recorder(bool open_loop, const std::vector<std::string>& step_names);

  void begin_warmup(TimePoint start);
  /// `end` is kNever if a count ends the run. May be called before `start` has come.
  void set_window(TimePoint start, TimePoint end);
  void cut_window(TimePoint now);

  void valid(const Request& request, int status, std::uint64_t sent_size, std::uint64_t received_size,
             TimePoint now);
  /// `status` is 0 if none came. `explain` is called for the first failure of each cause only.
  void failed(const Request& request, int status, std::string_view cause,
              const std::function<Mismatch()>& explain, TimePoint now);
  void timed_out(const Request& request, Duration limit, std::string_view detail, TimePoint now);
  void unfinished(const Request& request, TimePoint now);
  void unsent(TimePoint due, TimePoint now);

  void opened(const http::HttpClient::Opening& opening);
  void open_failed() { ++result_.connections.failed; }

  /// When the last request of the window was answered, well or badly. A timeout is no answer.
  std::optional<TimePoint> last_answer() const { return last_answer_; }
  std::uint64_t warmup_failures() const { return warmup_failures_; }

  stats::Result finish(TimePoint now);

  // For the progress line, from any thread. They include the warm-up.
  Counter valid_so_far;
  Counter failed_so_far;

 private:
  bool counts(TimePoint due) const { return due >= window_start_; }
  void move_to(TimePoint now) {
    while (now >= interval_end_) next_interval();
  }
  void next_interval();
  void open_interval(TimePoint start);
  void close_interval(TimePoint end);
  /// Returns whether the request belongs to the result.
  bool note_failure(TimePoint due, TimePoint now);
  void note_cause(const Request& request, std::string_view cause, const std::function<Mismatch()>& explain,
                  TimePoint now);
  void note_latency(const Request& request, TimePoint end);

  stats::Result result_;
  std::array<std::uint64_t, 1000> statuses_{};
  TimePoint window_start_ = kNever;
  TimePoint window_end_ = kNever;
  TimePoint origin_ = kNever;  ///< Until the end, intervals' starts count from here.
  TimePoint interval_start_ = kNever;
  TimePoint interval_end_ = kNever;
  stats::Interval interval_;
  stats::Histogram interval_latency_;
  std::optional<TimePoint> last_answer_;
  std::uint64_t warmup_failures_ = 0;
};

/// Ends the window of a merged result at `seconds`, when that was not known beforehand.
void close_window(stats::Result& result, double seconds);

}  // namespace hello::load
