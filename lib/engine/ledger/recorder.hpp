#pragma once

#include <array>
#include <functional>

#include "base/counter.hpp"
#include "engine/ledger/interval_log.hpp"
#include "engine/ledger/latency_log.hpp"
#include "engine/ledger/outage_log.hpp"
#include "engine/ledger/request_sampler.hpp"
#include "engine/ledger/step_table.hpp"
#include "engine/progress/reading.hpp"
#include "http/client/dialer.hpp"

namespace hello::load {

/// Turns one thread's outcomes into its part of the result. It is told the time, and never reads a clock.
///
/// A request belongs to the result if it was due inside the window. One from the warm-up that is still
/// waiting when the window begins takes up the window's time, so its latency counts too, and so does its
/// failure. Rates count the valid responses that arrive inside the window, so those left over from the
/// warm-up make up for those still in flight at the end.
class Recorder {
 public:
  struct Success {
    std::uint64_t sent = 0;  ///< Bytes of payload.
    std::uint64_t received = 0;
    bool is_final = true;  ///< Otherwise the answer only tells a polling user to ask again.
  };

  struct Open {
    std::uint64_t received_in_window = 0;  ///< Bytes of payload.
    bool had_to_end = false;               ///< Only its end could have shown it to be right.
  };

  /// A failure in words, with no secret in them.
  struct Explanation {
    std::string expected;
    std::string got;
    std::string url;
  };
  /// Called only for the first failure of each cause, and for the first after each `fill`.
  using Explain = std::function<Explanation()>;

  struct Recording {
    stats::Result result;
    /// When the last request of the window was answered, in whole or in part. A timeout is no answer.
    std::optional<TimePoint> last_answer;
    std::vector<Span> outages;  ///< When the server gave no response.
    std::vector<Span> failing;  ///< When it gave no valid one.
    std::uint64_t warmup_failures = 0;
    std::vector<std::vector<Span>> failing_by_step;
    std::optional<stats::Progress::Failure> latest_failure;
    Duration unobserved{};
  };

  /// `phases` outlives the recorder. Call `follow_phases` each time that they change.
  Recorder(const Phases& phases, bool open_loop, std::vector<stats::Step> steps,
           StepTable* step_table = nullptr, stats::Figures figures = {},
           RequestSampler::Setting sampling = {});
  void follow_phases() { intervals_.follow_phases(); }

  /// Call this as a request begins. In a run with a StepTable, it turns the workload's step into a row.
  void find_step(RequestRecord& request, std::string_view name) {
    if (step_finder_) [[unlikely]] {
      find_row(request, name);
    }
  }

  // Each request ends in exactly one of these.
  void valid(const RequestRecord& request, const Success& success, TimePoint now);
  void failed(const RequestRecord& request, std::string_view cause, const Explain& explain, TimePoint now);
  void timed_out(const RequestRecord& request, Duration limit, const Explain& explain, TimePoint now);
  void unfinished(const RequestRecord& request, TimePoint now);
  /// With kNever for `due`, they had not begun to wait, and have no latency.
  void unsent(TimePoint due, std::uint64_t count, TimePoint now);
  void left_open(const RequestRecord& request, const Open& open, TimePoint now);
  /// A connection has gone wrong while no request was there to fail for it. That is a failure of its own.
  void channel_failed(std::string_view cause, const std::string& detail, TimePoint now);

  // The workload's figures. More may be declared during the run.
  stats::Figures& figures() { return result_.figures; }
  stats::Figure& figure(stats::FigureIndex index) { return result_.figures[static_cast<std::size_t>(index)]; }
  /// Adds to a count that is by the second. Only what happens inside the window is in its total.
  void count(stats::FigureIndex index, std::uint64_t amount, TimePoint now);
  /// An attempt that has not ended has brought something valid, so not everything is failing.
  void progressed(TimePoint now) {
    progress_so_far.add();
    failing_.succeeded(now, now);
    if (now >= phases_.window().start) last_answer_ = now;
  }

  /// Whether any of a request's time lies in the window or after it, so that its times are to be recorded.
  bool reaches_window(const RequestRecord& request, TimePoint end) const {
    const Span& window = phases_.window();
    return request.due >= window.start || (end > window.start && window.end > window.start);
  }
  /// Without a warm-up, the result has all that happens, even before its window.
  bool is_past_warmup(TimePoint now) const { return !phases_.has_warmup() || now >= phases_.window().start; }
  bool is_due_in_window(TimePoint due) const { return due >= phases_.window().start; }
  bool is_in_window(TimePoint now) const { return now >= phases_.window().start && !is_past_window(now); }
  bool is_past_window(TimePoint now) const { return now >= phases_.window().end; }
  /// Whether the run is waiting for its requests to end, after the warm-up or after the window.
  bool is_winding_down(TimePoint now) const {
    return now >= phases_.window().end || (now >= phases_.warmup().end && now < phases_.window().start);
  }

  // Remarks on a request, beside its outcome.
  void upload_cut_short(const RequestRecord& request) {
    result_.uploads_cut_short += is_due_in_window(request.due);
  }
  void close_race(const RequestRecord& request) { result_.close_races += is_due_in_window(request.due); }

  /// The generator was this late to write a request, or to read its response.
  void was_late(Duration delay, TimePoint now) {
    if (now >= phases_.window().start) result_.generator_delay.record(delay);
  }
  /// The thread could have sent during `span`, and did not.
  void left_unobserved(const Span& span) { unobserved_ += span.overlap(phases_.window()); }
  void set_users(std::uint64_t present, TimePoint now) { intervals_.set_users(present, now); }
  bool has_warned(std::string_view code) const {
    return std::ranges::count(result_.findings, code, &stats::Finding::code) > 0;
  }
  void warn(stats::Finding finding) { result_.findings.push_back(std::move(finding)); }
  void flush_log() { sampler_.flush(); }

  void opened(const http::Opening& opening, TimePoint now);
  void open_failed() { ++result_.connections.failed; }
  /// An attempt to connect that began at `began` has failed while no connection was open.
  void unreachable(TimePoint began, TimePoint now);

  /// A connection spent `span` on `activity`. Only the part inside the window counts.
  void spent(double stats::ConnectionTime::* activity, const Span& span) {
    (*result_.connection_time).*activity += to_seconds(span.overlap(phases_.window()));
  }

  /// Takes the counts of requests, their times and the figures out of the recording, which goes on from zero.
  stats::Result take_sample();
  std::optional<TimePoint> last_answer() const { return last_answer_; }

  Recording finish(TimePoint now);

  /// Copies the figures so far. The next failure will be the `latest_failure` of the next reading.
  void fill(Reading& reading, TimePoint now);

  // From any thread. They include the warm-up.
  Counter valid_so_far;
  Counter failed_so_far;
  Counter progress_so_far;

 private:
  stats::Step* step_of(const RequestRecord& request) {
    return request.step < result_.steps.size() ? &result_.steps[request.step] : nullptr;
  }

  void find_row(RequestRecord& request, std::string_view name);
  void fit_logs_to_steps();
  void add_latencies_to(stats::Result& result) const;
  void count_in_interval(std::string_view cause, std::uint64_t failures, TimePoint now);
  /// Returns whether the request belongs to the result.
  bool count_failure(const RequestRecord& request, std::string_view cause, const Explain& explain,
                     TimePoint now);
  void describe_failure(const RequestRecord& request, std::string_view cause, const Explain& explain,
                        TimePoint now);
  void count_valid(const RequestRecord& request, bool is_final, TimePoint now);
  void record_latency(const RequestRecord& request, TimePoint end);
  /// For a request that was not valid.
  void sample(const RequestRecord& request, std::string_view outcome, bool counts, TimePoint end);

  const Phases& phases_;
  stats::Result result_;
  IntervalLog intervals_;
  RequestSampler sampler_;
  std::optional<StepTable::Finder> step_finder_;
  // By step, or one for all if there are no steps.
  std::vector<LatencyLog> latencies_;
  std::vector<LatencyLog> failed_latencies_;
  OutageLog outages_;
  OutageLog failing_;
  std::vector<OutageLog> failing_by_step_;
  std::optional<TimePoint> last_answer_;

  Duration unobserved_{};
  std::uint64_t warmup_failures_ = 0;
  std::array<std::uint64_t, 1000> statuses_{};
  bool describes_next_failure_ = false;  ///< Putting every failure into words would slow a failing run down.
  std::optional<stats::Progress::Failure> latest_failure_;
};

}  // namespace hello::load
