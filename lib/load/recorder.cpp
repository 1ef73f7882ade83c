#include "load/recorder.hpp"

#include <cmath>

#include "base/text.hpp"

namespace hello::load {

using Phase = stats::Interval::Phase;

Recorder::Recorder(bool open_loop, const std::vector<std::string>& step_names) {
  result_.open_loop = open_loop;
  for (const std::string& name : step_names) result_.steps.push_back({name});
}

void Recorder::begin_warmup(TimePoint start) {
  origin_ = start;
  open_interval(start);
}

void Recorder::set_window(TimePoint start, TimePoint end) {
  window_start_ = start;
  window_end_ = end;
  if (origin_ == kNever) return begin_warmup(start);
  // A thread that hears of the window late has already put its first moments in the warm-up.
  interval_end_ = std::min(interval_end_, std::max(start, interval_start_));
}

void Recorder::cut_window(TimePoint now) {
  move_to(now);
  window_start_ = std::min(window_start_, now);
  window_end_ = std::min(window_end_, now);
  if (interval_.phase != Phase::kDrain && origin_ != kNever) interval_end_ = std::max(now, interval_start_);
}

void Recorder::open_interval(TimePoint start) {
  if (interval_.phase == Phase::kWarmup && start > window_start_) start = window_start_;
  const Phase phase = start < window_start_ ? Phase::kWarmup
                      : start < window_end_ ? Phase::kMeasure
                                            : Phase::kDrain;
  interval_ = {.start = to_seconds(start - origin_), .phase = phase};
  interval_start_ = start;
  const TimePoint phase_end = phase == Phase::kWarmup    ? window_start_
                              : phase == Phase::kMeasure ? window_end_
                                                         : kNever;
  interval_end_ = std::min(start + std::chrono::seconds(1), phase_end);
}

void Recorder::close_interval(TimePoint end) {
  interval_.seconds = to_seconds(end - interval_start_);
  interval_.latency = stats::PackedHistogram(interval_latency_);
  interval_latency_.clear();
  if (interval_.phase == Phase::kMeasure) {
    result_.traffic.valid_responses += interval_.valid;
    result_.traffic.payload_sent += interval_.payload_sent;
    result_.traffic.payload_received += interval_.payload_received;
  }
  if (interval_.seconds > 0 || interval_.valid + interval_.failed > 0) result_.intervals.push_back(interval_);
}

void Recorder::next_interval() {
  close_interval(interval_end_);
  open_interval(interval_end_);
}

void Recorder::note_latency(const Request& request, TimePoint end) {
  if (counts(request.due) || interval_.phase == Phase::kWarmup) interval_latency_.record(end - request.due);
  if (!counts(request.due)) return;
  result_.latency.record(end - request.due);
  if (!result_.steps.empty()) result_.steps[request.step].latency.record(end - request.due);
  if (!result_.open_loop) return;
  result_.service_time.record(end - request.sent);
  result_.send_delay.record(request.sent - request.due);
}

void Recorder::valid(const Request& request, int status, std::uint64_t sent_size, std::uint64_t received_size,
                     TimePoint now) {
  move_to(now);
  valid_so_far.add();
  ++interval_.valid;
  interval_.payload_sent += sent_size;
  interval_.payload_received += received_size;
  note_latency(request, now);
  if (!counts(request.due)) return;
  ++result_.requests.valid;
  ++statuses_[status];
  if (!result_.steps.empty()) ++result_.steps[request.step].requests.valid;
  last_answer_ = now;
}

bool Recorder::note_failure(TimePoint due, TimePoint now) {
  move_to(now);
  failed_so_far.add();
  ++interval_.failed;
  if (!counts(due)) ++warmup_failures_;
  return counts(due);
}

void Recorder::note_cause(const Request& request, std::string_view cause,
                          const std::function<Mismatch()>& explain, TimePoint now) {
  ++result_.requests.failed;
  if (!result_.steps.empty()) ++result_.steps[request.step].requests.failed;
  stats::Failures& failures = result_.errors[std::string(cause)];
  if (failures.count++ > 0) return;
  const Mismatch mismatch = explain();
  failures = {1, to_seconds(now - window_start_), printable(mismatch.expected), printable(mismatch.got)};
}

void Recorder::failed(const Request& request, int status, std::string_view cause,
                      const std::function<Mismatch()>& explain, TimePoint now) {
  if (!note_failure(request.due, now)) return;
  note_cause(request, cause, explain, now);
  if (status != 0) ++statuses_[status];
  last_answer_ = now;
}

void Recorder::timed_out(const Request& request, Duration limit, std::string_view detail, TimePoint now) {
  const auto explain = [&] {
    return Mismatch{"a complete response within " + format_duration(limit), std::string(detail)};
  };
  if (note_failure(request.due, now)) note_cause(request, "timeout", explain, now);
  note_latency(request, std::max(now, request.sent + limit));
}

void Recorder::unfinished(const Request& request, TimePoint now) {
  if (!counts(request.due)) return;
  note_failure(request.due, now);
  note_latency(request, now);
  ++result_.requests.unfinished;
  if (!result_.steps.empty()) ++result_.steps[request.step].requests.unfinished;
}

void Recorder::unsent(TimePoint due, TimePoint now) {
  if (!note_failure(due, now)) return;
  interval_latency_.record(now - due);
  ++result_.requests.unsent;
  result_.latency.record(now - due);
}

void Recorder::opened(const http::HttpClient::Opening& opening) {
  stats::Connections& connections = result_.connections;
  ++connections.opened;
  connections.connect_time.record(opening.connect_time);
  if (opening.tls == nullptr) return;
  connections.handshake_time.record(*opening.handshake_time);
  ++(opening.tls->resumed() ? connections.resumed_handshakes : connections.full_handshakes);
  if (!connections.tls_version.empty()) return;
  connections.tls_version = opening.tls->version();
  connections.tls_cipher = opening.tls->cipher();
}

stats::Result Recorder::finish(TimePoint now) {
  if (origin_ != kNever && now >= origin_) {
    move_to(now);
    if (interval_.phase != Phase::kDrain || interval_.valid + interval_.failed > 0) close_interval(now);
  }
  const double shift = to_seconds(std::min(window_start_, now) - origin_);
  for (stats::Interval& interval : result_.intervals) {
    interval.start =
        interval.phase == Phase::kMeasure ? std::round(interval.start - shift) : interval.start - shift;
  }
  for (std::size_t status = 0; status < statuses_.size(); ++status) {
    if (statuses_[status] != 0) result_.statuses[static_cast<int>(status)] = statuses_[status];
  }
  return std::move(result_);
}

void close_window(stats::Result& result, double seconds) {
  result.seconds = seconds;
  for (stats::Interval& interval : result.intervals) {
    if (interval.phase != Phase::kMeasure) continue;
    if (interval.start >= seconds && interval.valid == 0) {
      interval.phase = Phase::kDrain;
    } else {
      interval.seconds = std::clamp(seconds - interval.start, 0.0, 1.0);
    }
  }
}

}  // namespace hello::load
