#include "engine/ledger/recorder.hpp"

#include <utility>

#include "base/text.hpp"

namespace hello::load {
namespace {

/// A request that never saw a byte counts at its age, as it does in the latency.
Duration time_to_first_byte(const RequestRecord& request, TimePoint end) {
  return std::min(request.first_byte, end) - request.due;
}

}  // namespace

Recorder::Recorder(const Phases& phases, bool open_loop, std::vector<stats::Step> steps,
                   StepTable* step_table, stats::Figures figures, RequestSampler::Setting sampling)
    : phases_(phases), intervals_(phases), sampler_(std::move(sampling), result_) {
  result_.open_loop = open_loop;
  result_.figures = std::move(figures);
  result_.steps = std::move(steps);
  result_.connection_time.emplace();
  if (step_table != nullptr) {
    step_finder_.emplace(*step_table);
    result_.steps.resize(StepTable::kNoRow + 1);
  }
  fit_logs_to_steps();
}

void Recorder::fit_logs_to_steps() {
  latencies_.resize(std::max<std::size_t>(1, result_.steps.size()));
  failed_latencies_.resize(latencies_.size());
  sampler_.fit_to_steps(latencies_.size());
  failing_by_step_.resize(result_.steps.size());
}

void Recorder::find_row(RequestRecord& request, std::string_view name) {
  StepTable::Entry* entry = step_finder_->find(std::exchange(request.step, StepTable::kNoRow), name);
  if (entry == nullptr) return;
  request.step = entry->row;
  if (entry->row == StepTable::kNoRow) request.rowless_step = entry;
  while (result_.steps.size() <= entry->row) {
    result_.steps.push_back({.name = step_finder_->row_name(result_.steps.size())});
    fit_logs_to_steps();
  }
}

void Recorder::record_latency(const RequestRecord& request, TimePoint end) {
  const Duration latency = end - request.due;
  intervals_.record(latency);
  if (!reaches_window(request, end)) return;
  latencies_[request.step].record(time_to_first_byte(request, end), latency);
  // The row without a name holds the requests that have no step of their own, and is never shown.
  if (stats::Step* step = step_of(request); step != nullptr && !step->name.empty())
    step->timeline.record(end - phases_.window().start, latency);
  if (request.rowless_step != nullptr)
    request.rowless_step->tally.add_latency(latency, /*counts_for_mean=*/true);
  if (!result_.open_loop) return;
  result_.service_time.record(end - request.sent);
  result_.send_delay.record(request.sent - request.due);
}

void Recorder::count_valid(const RequestRecord& request, bool is_final, TimePoint now) {
  ++result_.requests.valid;
  if (request.rowless_step != nullptr) request.rowless_step->tally.count(/*is_valid=*/true);
  result_.requests.resent += request.resends;
  ++statuses_[request.status];
  if (stats::Step* step = step_of(request)) {
    ++step->requests.valid;
    step->requests.resent += request.resends;
    if (!is_final) ++step->not_yet;
  }
  last_answer_ = std::max(last_answer_, std::optional(now));
}

void Recorder::valid(const RequestRecord& request, const Success& success, TimePoint now) {
  stats::Interval& interval = intervals_.at(now);
  valid_so_far.add();
  ++interval.valid;
  interval.payload_sent += success.sent;
  interval.payload_received += success.received;
  outages_.succeeded(request.sent, now);
  failing_.succeeded(request.sent, now);
  if (!failing_by_step_.empty()) failing_by_step_[request.step].succeeded(request.sent, now);
  record_latency(request, now);
  if (is_due_in_window(request.due)) count_valid(request, success.is_final, now);
  if (sampler_.wants(request, now - request.due)) [[unlikely]] {
    using enum RequestSampler::Share;
    sampler_.note(request, "valid", now,
                  is_due_in_window(request.due)  ? kAll
                  : reaches_window(request, now) ? kItsTime
                                                 : kNone);
  }
}

void Recorder::sample(const RequestRecord& request, std::string_view outcome, bool counts, TimePoint end) {
  sampler_.note(request, outcome, end, counts ? RequestSampler::Share::kAll : RequestSampler::Share::kNone);
}

void Recorder::left_open(const RequestRecord& request, const Open& open, TimePoint now) {
  sampler_.log_only(request, now, reaches_window(request, now));
  if (!reaches_window(request, now)) return;
  valid_so_far.add();
  outages_.succeeded(request.sent, now);
  ++result_.left_open;
  if (open.had_to_end) ++result_.left_unended;
  result_.traffic.payload_received += open.received_in_window;
  result_.cut_off_latency.record(now - request.due);
  result_.first_byte.record(request.first_byte - request.due);
  if (result_.open_loop) result_.send_delay.record(request.sent - request.due);
  count_valid(request, /*is_final=*/true, now);
}

void Recorder::count(stats::FigureIndex index, std::uint64_t amount, TimePoint now) {
  stats::Figure& counted = figure(index);
  if (counted.is_by_second) intervals_.at(now).counts[counted.name] += amount;
  if (is_in_window(now)) counted.count += amount;
}

void Recorder::channel_failed(std::string_view cause, const std::string& detail, TimePoint now) {
  const auto explain = [&] { return Explanation{"a connection that stays sound between requests", detail}; };
  // Without a warm-up, the result has all that happens, even before its window.
  count_failure(
      {.due = phases_.has_warmup() ? now : kNever, .sent = now, .step = SIZE_MAX, .first_byte = now}, cause,
      explain, now);
}

void Recorder::count_in_interval(std::string_view cause, std::uint64_t failures, TimePoint now) {
  stats::Interval& interval = intervals_.at(now);
  interval.failed += failures;
  interval.errors[std::string(cause)] += failures;
  failed_so_far.add(failures);
}

void Recorder::describe_failure(const RequestRecord& request, std::string_view cause, const Explain& explain,
                                TimePoint now) {
  const Explanation explanation = explain();
  const stats::Step* step = step_of(request);
  latest_failure_ = {.time = now,
                     .cause = std::string(cause),
                     .step = step != nullptr ? step->name : "",
                     .url = printable(explanation.url),
                     .expected = printable(explanation.expected),
                     .got = printable(explanation.got)};
}

bool Recorder::count_failure(const RequestRecord& request, std::string_view cause, const Explain& explain,
                             TimePoint now) {
  count_in_interval(cause, 1, now);
  if (std::exchange(describes_next_failure_, false)) describe_failure(request, cause, explain, now);
  const bool timed_out = cause == "timeout";
  failing_.failed(request.sent, now, timed_out);
  if (request.step < failing_by_step_.size())
    failing_by_step_[request.step].failed(request.sent, now, timed_out);
  if (request.first_byte == kNever) {
    // The attempt to connect has been noted already, and is better evidence.
    if (cause != "connect") outages_.failed(request.sent, now, timed_out);
  } else {
    outages_.succeeded(request.sent, request.first_byte);
  }
  if (!reaches_window(request, now)) {
    ++warmup_failures_;
    return false;
  }
  if (request.rowless_step != nullptr) request.rowless_step->tally.count(/*is_valid=*/false);
  stats::Step* step = step_of(request);
  for (stats::RequestCounts* counts : {&result_.requests, step != nullptr ? &step->requests : nullptr}) {
    if (counts == nullptr) continue;
    ++counts->failed;
    counts->resent += request.resends;
  }
  stats::Failures& failures = result_.errors[std::string(cause)];
  if (failures.count++ == 0) {
    const Explanation explanation = explain();
    failures.first_at = to_seconds(now - std::min(now, phases_.window().start));
    failures.expected = printable(explanation.expected);
    failures.got = printable(explanation.got);
    failures.url = printable(explanation.url);
    if (step != nullptr) failures.step = step->name;
    if (request.describer != nullptr) failures.request = sampler_.describe(request, cause, now);
  }
  return true;
}

void Recorder::failed(const RequestRecord& request, std::string_view cause, const Explain& explain,
                      TimePoint now) {
  const bool counts = count_failure(request, cause, explain, now);
  sample(request, cause, counts, now);
  if (!counts) return;
  ++statuses_[request.status];
  failed_latencies_[request.step].record(time_to_first_byte(request, now), now - request.due);
  if (request.rowless_step != nullptr)
    request.rowless_step->tally.add_latency(now - request.due, /*counts_for_mean=*/false);
  last_answer_ = std::max(last_answer_, std::optional(now));
}

void Recorder::timed_out(const RequestRecord& request, Duration limit, const Explain& explain,
                         TimePoint now) {
  const bool counts = count_failure(request, "timeout", explain, now);
  // A request that was lost with an earlier one's timeout would have waited at least as long.
  const TimePoint end = std::max(now, request.sent + limit);
  sample(request, "timeout", counts, end);
  if (counts) return record_latency(request, end);
  intervals_.record(end - request.due);
}

void Recorder::unfinished(const RequestRecord& request, TimePoint now) {
  sample(request, "unfinished", reaches_window(request, now), now);
  if (!reaches_window(request, now)) return;
  count_in_interval("unfinished", 1, now);
  record_latency(request, now);
  ++result_.requests.unfinished;
  if (request.rowless_step != nullptr) request.rowless_step->tally.count(/*is_valid=*/false);
  result_.requests.resent += request.resends;
  if (stats::Step* step = step_of(request)) {
    ++step->requests.unfinished;
    step->requests.resent += request.resends;
  }
}

void Recorder::unsent(TimePoint due, std::uint64_t count, TimePoint now) {
  count_in_interval("unsent", count, now);
  if (!is_due_in_window(due)) {
    warmup_failures_ += count;
    return;
  }
  result_.requests.unsent += count;
  if (due > now) return;
  intervals_.record(now - due, count);
  result_.latency.record(now - due, count);
  result_.first_byte.record(now - due, count);
}

void Recorder::opened(const http::Opening& opening, TimePoint now) {
  outages_.reached(now);
  stats::Connections& connections = result_.connections;
  ++connections.opened;
  if (opening.address != nullptr) ++connections.addresses[*opening.address];
  connections.connect_time.record(opening.connect_time);
  if (opening.tls == nullptr) return;
  connections.handshake_time.record(*opening.handshake_time);
  ++(opening.tls->resumed() ? connections.resumed_handshakes : connections.full_handshakes);
  if (!connections.tls_version.empty()) return;
  connections.tls_version = opening.tls->version();
  connections.tls_cipher = opening.tls->cipher();
}

void Recorder::unreachable(TimePoint began, TimePoint now) {
  outages_.unreachable(began, now);
  failing_.unreachable(began, now);
}

void Recorder::fill(Reading& reading, TimePoint now) {
  intervals_.at(now);  // Closes the seconds in which nothing ended.
  reading.copy(result_, intervals_.closed());
  const std::size_t first = reading.first_step;
  for (std::size_t i = first; i < std::min(result_.steps.size(), first + Reading::kStepsAtOnce); ++i)
    latencies_[i].add_latency_to(reading.step_latencies[i - first]);
  reading.latest_failure = latest_failure_;
  describes_next_failure_ = true;
}

void Recorder::add_latencies_to(stats::Result& result) const {
  for (std::size_t i = 0; i < latencies_.size(); ++i) {
    const auto add_to = [&](auto& figures) {
      latencies_[i].add_to(figures.first_byte, figures.latency);
      failed_latencies_[i].add_to(figures.first_byte, figures.failed_latency);
    };
    add_to(result);
    if (i < result.steps.size()) add_to(result.steps[i]);
  }
}

stats::Result Recorder::take_sample() {
  stats::Result sample{.requests = std::exchange(result_.requests, {}), .figures = result_.figures};
  sample.traffic.valid_responses = sample.requests.valid;
  for (stats::Step& step : result_.steps)
    sample.steps.push_back({.name = step.name,
                            .requests = std::exchange(step.requests, {}),
                            .not_yet = std::exchange(step.not_yet, 0)});
  add_latencies_to(sample);
  std::erase_if(sample.steps, [](const stats::Step& step) { return step.name.empty(); });
  for (auto* logs : {&latencies_, &failed_latencies_}) logs->assign(logs->size(), {});
  for (stats::Figure& figure : result_.figures) {
    figure.count = figure.work = figure.counted_work = 0;
    figure.times = figure.cut_off = {};
  }
  return sample;
}

Recorder::Recording Recorder::finish(TimePoint now) {
  sampler_.flush();
  intervals_.finish(now, result_);
  add_latencies_to(result_);
  for (std::size_t status = 1; status < statuses_.size(); ++status) {
    if (statuses_[status] != 0) result_.statuses[static_cast<int>(status)] = statuses_[status];
  }
  Recording recording{std::move(result_), last_answer_, outages_.finish(now), failing_.finish(now),
                      warmup_failures_};
  for (OutageLog& step : failing_by_step_) recording.failing_by_step.push_back(step.finish(now));
  recording.latest_failure = latest_failure_;
  recording.unobserved = unobserved_;
  return recording;
}

}  // namespace hello::load
