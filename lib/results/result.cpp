#include "results/result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "results/step_tallies.hpp"

namespace hello::stats {
namespace {

/// Threads may work out the same start with different rounding.
constexpr double kSameStart = 1e-6;

void add_requests(RequestCounts& total, const RequestCounts& part) {
  total.valid += part.valid;
  total.failed += part.failed;
  total.unfinished += part.unfinished;
  total.unsent += part.unsent;
  total.resent += part.resent;
}

void add_traffic(Traffic& total, const Traffic& part) {
  total.valid_responses += part.valid_responses;
  total.payload_sent += part.payload_sent;
  total.payload_received += part.payload_received;
  total.socket_sent += part.socket_sent;
  total.socket_received += part.socket_received;
}

void add_failures(Failures& total, const Failures& part) {
  const std::uint64_t count = total.count + part.count;
  if (part.count != 0 && (total.count == 0 || part.first_at < total.first_at)) total = part;
  total.count = count;
}

/// Behind a load balancer, connections may not all agree on the same protocol or cipher.
void add_name(std::string& names, const std::string& name) {
  if (name.empty() || fmt::format(", {}, ", names).find(fmt::format(", {}, ", name)) != std::string::npos) {
    return;
  }
  names += names.empty() ? name : ", " + name;
}

void add_connections(Connections& total, const Connections& part) {
  total.asked += part.asked;
  total.never_served += part.never_served;
  total.starved += part.starved;
  total.most_in_flight = std::max(total.most_in_flight, part.most_in_flight);
  total.opened += part.opened;
  total.failed += part.failed;
  total.full_handshakes += part.full_handshakes;
  total.resumed_handshakes += part.resumed_handshakes;
  total.connect_time.add(part.connect_time);
  total.handshake_time.add(part.handshake_time);
  add_name(total.protocol, part.protocol);
  add_name(total.tls_version, part.tls_version);
  add_name(total.tls_cipher, part.tls_cipher);
  for (const auto& [address, opened] : part.addresses) total.addresses[address] += opened;
}

void add_connection_time(std::optional<ConnectionTime>& total, const std::optional<ConnectionTime>& part) {
  if (!part) return;
  if (!total) total.emplace();
  total->in_request += part->in_request;
  total->opening += part->opening;
  total->thinking += part->thinking;
  total->idle += part->idle;
}

void add_users(Result& total, const Result& part) {
  if (part.users) {
    if (!total.users) total.users.emplace();
    for (const auto count : {&Users::started, &Users::peak, &Users::dropped, &Users::stuck_in_setup})
      (*total.users).*count += (*part.users).*count;
  }
  if (part.rounds) {
    if (!total.rounds) total.rounds.emplace();
    for (const auto count : {&Rounds::completed, &Rounds::failed, &Rounds::unfinished, &Rounds::stopped_short,
                             &Rounds::errors, &Rounds::late_failures})
      (*total.rounds).*count += (*part.rounds).*count;
  }
}

}  // namespace

void add_steps(std::vector<Step>& total, const std::vector<Step>& part) {
  const auto known = static_cast<std::ptrdiff_t>(total.size());
  for (std::ptrdiff_t i = 0; i < std::ssize(part); ++i) {
    const auto same_name = [&](const Step& step) { return step.name == part[i].name; };
    // Position comes first, because two steps may share a name.
    const auto step = i < known && same_name(total[i])
                          ? total.begin() + i
                          : std::find_if(total.begin(), total.begin() + known, same_name);
    if (step == total.begin() + known) {
      total.push_back(part[i]);
    } else {
      add_requests(step->requests, part[i].requests);
      step->latency.add(part[i].latency);
      step->timeline.add(part[i].timeline);
      step->failed_latency.add(part[i].failed_latency);
      step->first_byte.add(part[i].first_byte);
      step->not_yet += part[i].not_yet;
      for (const RequestSample& sample : part[i].slowest)
        keep_if_slowest(step->slowest, sample, kSlowestOfStep);
      step->in_every_round = step->in_every_round || part[i].in_every_round;
      step->in_setup = step->in_setup || part[i].in_setup;
      step->failing_seconds = std::max(step->failing_seconds, part[i].failing_seconds);
    }
  }
}

std::string_view phase_name(Interval::Phase phase) {
  return phase == Interval::Phase::kWarmup    ? "warmup"
         : phase == Interval::Phase::kMeasure ? "measure"
                                              : "drain";
}

std::string config_text(const Config& config, const std::string& name) {
  const auto found = config.find(name);
  if (found == config.end()) return {};
  return std::visit(
      []<typename Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
          return fmt::format("{}", fmt::join(value, ","));
        } else {
          return fmt::format("{}", value);
        }
      },
      found->second);
}

std::optional<double> config_number(const Config& config, const std::string& name) {
  const auto found = config.find(name);
  if (found == config.end()) return std::nullopt;
  if (const auto* whole = std::get_if<std::int64_t>(&found->second)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&found->second)) return *number;
  return std::nullopt;
}

std::optional<double> Result::request_rate() const {
  if (seconds < 1e-9) return std::nullopt;
  return static_cast<double>(traffic.valid_responses) / seconds;
}

std::optional<double> Result::error_rate() const {
  const std::uint64_t due = requests.due();
  if (due == 0) return std::nullopt;
  return static_cast<double>(requests.not_valid()) / static_cast<double>(due);
}

std::optional<double> Result::mbps(std::uint64_t bytes) const {
  if (seconds < 1e-9) return std::nullopt;
  return static_cast<double>(bytes) * 8 / 1e6 / seconds;
}

const Finding* Result::finding_that(Finding::Effect effect) const {
  const auto found = std::ranges::find(findings, effect, &Finding::effect);
  return found == findings.end() ? nullptr : &*found;
}

std::vector<std::string> step_names(const Result& result) {
  std::vector<std::string> names;
  std::ranges::transform(result.steps, std::back_inserter(names), &Step::name);
  return names;
}

void add_interval(std::vector<Interval>& intervals, const Interval& part) {
  const auto before = [](const Interval& a, const Interval& b) {
    return a.phase != b.phase ? a.phase < b.phase : a.start < b.start - kSameStart;
  };
  const auto total = std::lower_bound(intervals.begin(), intervals.end(), part, before);
  if (total == intervals.end() || before(part, *total)) {
    intervals.insert(total, part);
    return;
  }
  total->seconds = std::max(total->seconds, part.seconds);
  total->valid += part.valid;
  total->failed += part.failed;
  for (const auto& [cause, count] : part.errors) total->errors[cause] += count;
  for (const auto& [name, count] : part.counts) total->counts[name] += count;
  total->asked += part.asked;
  total->user_seconds += part.user_seconds;
  for (const auto& [name, reading] : kReadings)
    (*total).*reading = std::max((*total).*reading, part.*reading);
  total->payload_sent += part.payload_sent;
  total->payload_received += part.payload_received;
  Histogram latency = total->latency.unpack();
  latency.add(part.latency.unpack());
  total->latency = PackedHistogram(latency);
}

void add_counts(Result& total, const Result& part) {
  add_requests(total.requests, part.requests);
  add_traffic(total.traffic, part.traffic);
  for (const auto& [cause, failures] : part.errors) add_failures(total.errors[cause], failures);
  for (const auto& [status, count] : part.statuses) total.statuses[status] += count;
  total.close_races += part.close_races;
  total.uploads_cut_short += part.uploads_cut_short;
  total.latency.add(part.latency);
  total.failed_latency.add(part.failed_latency);
  total.first_byte.add(part.first_byte);
  total.cut_off_latency.add(part.cut_off_latency);
  total.service_time.add(part.service_time);
  total.send_delay.add(part.send_delay);
  total.generator_delay.add(part.generator_delay);
  total.unobserved = std::max(total.unobserved, part.unobserved);
  for (const RequestSample& sample : part.slowest) keep_if_slowest(total.slowest, sample, kSlowestOfRun);
  total.urls.requests += part.urls.requests;
  for (const auto& [url, count] : part.urls.by_url) total.urls.count(url, count);
  for (const Interval& interval : part.intervals) add_interval(total.intervals, interval);
  add_users(total, part);
  total.left_open += part.left_open;
  total.left_unended += part.left_unended;
  add_figures(total.figures, part.figures);
  add_steps(total.steps, part.steps);
  add_tallied_steps(total.tallied_steps, part.tallied_steps);
  add_connections(total.connections, part.connections);
  add_connection_time(total.connection_time, part.connection_time);
}

void append_run(Result& total, const Result& later) {
  // Failing times add up here, where those of threads and shards overlap.
  std::map<std::string, double> failed_earlier;
  for (Step& step : total.steps) {
    if (const auto seconds = std::exchange(step.failing_seconds, std::nullopt))
      failed_earlier[step.name] = *seconds;
  }
  add_counts(total, later);
  for (Step& step : total.steps) {
    if (failed_earlier.contains(step.name))
      step.failing_seconds = step.failing_seconds.value_or(0) + failed_earlier[step.name];
  }
  total.seconds += later.seconds;
  total.failing_seconds = total.failing_seconds.value_or(0) + later.failing_seconds.value_or(0);
  total.complete = total.complete && later.complete;
  if (total.internal_error.empty()) {
    total.internal_error = later.internal_error;
    total.failed_part = later.failed_part;
  }
  total.findings.insert(total.findings.end(), later.findings.begin(), later.findings.end());
  for (std::size_t i = 0; i < total.groups.size(); ++i) append_run(total.groups[i], later.groups[i]);
}

}  // namespace hello::stats
