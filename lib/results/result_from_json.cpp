#include <fmt/format.h>

#include <bit>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "json/document.hpp"
#include "results/figure_members.hpp"
#include "results/result_json.hpp"

namespace hello::stats {
namespace {

using Member = json::Node;

constexpr std::size_t kHistogramBudget = 512 * kMiB;

/// Reads histograms, which can be a thousand times the size of their text, within one budget.
class HistogramReader {
 public:
  PackedHistogram packed(const Member& json) {
    if (!json) return {};
    const auto largest = static_cast<double>(Histogram::kLargest);
    const Totals totals{json["count"].count(), json["min_ns"].count(0, largest),
                        json["max_ns"].count(0, largest), read_sum(json["sum_ns"])};
    const std::string_view text = json["hdr"].text();
    PackedHistogram histogram;
    try {
      histogram = PackedHistogram::decode(text, totals);
    } catch (const UsageError& error) {
      json.refuse(fmt::format("is damaged: {}", error.what()));
    }
    spend(json, histogram.size_in_bytes());
    return histogram;
  }

  Histogram unpacked(const Member& json) {
    const PackedHistogram histogram = packed(json);
    spend(json, Histogram::bucket_of(histogram.totals().max) * sizeof(std::uint64_t));
    return histogram.unpack();
  }

 private:
  static Totals::Sum read_sum(const Member& json) {
    const std::string& digits = json.text();
    if (digits.empty() || digits.size() > 38 || digits.find_first_not_of("0123456789") != std::string::npos) {
      json.refuse("must be up to 38 digits");
    }
    Totals::Sum sum = 0;
    for (const char digit : digits) sum = sum * 10 + static_cast<unsigned>(digit - '0');
    return sum;
  }

  void spend(const Member& json, std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > kHistogramBudget) {
      json.refuse(fmt::format("takes the histograms past the limit of {}", format_size(kHistogramBudget)));
    }
  }

  std::size_t spent_ = 0;
};

RequestCounts read_requests(const Member& json) {
  const RequestCounts requests{json["valid"].count(), json["failed"].count(), json["unfinished"].count(),
                               json["unsent"].count(), json["resent"].count_or_zero()};
  if (json["started"].count() != requests.started())
    json["started"].refuse("is not valid + failed + unfinished");
  return requests;
}

Usage read_usage(const Member& json) {
  return {json["cpu_seconds"].number(0, 1e12), json["peak_memory_bytes"].count()};
}

std::optional<Stretches> read_stretches(const Member& json) {
  if (!json) return std::nullopt;
  Stretches stretches;
  for (const Member& each : json.elements(SIZE_MAX)) {
    const auto ends = each.elements(2);
    if (ends.size() != 2 || ends[0].offset() > ends[1].offset() ||
        (!stretches.empty() && ends[0].offset() < stretches.back().end)) {
      each.refuse("must be a start and an end, after those before it");
    }
    stretches.push_back({ends[0].offset(), ends[1].offset()});
  }
  return stretches;
}

Slowest read_slowest(const Member& json) {
  Slowest slowest;
  if (!json) return slowest;
  for (const Member& each : json.elements(kSlowestOfRun))
    keep_if_slowest(slowest, read_request_sample(each), kSlowestOfRun);
  return slowest;
}

UrlCensus read_census(const Member& json) {
  if (!json) return {};
  UrlCensus census{json["requests"].count()};
  for (const std::string& url : json["by_url"].names()) census.count(url, json["by_url"][url].count());
  return census;
}

Finding read_finding(const Member& json) {
  Finding finding;
  finding.code = json["code"].text();
  finding.message = json["message"].text();
  // Before findings said what their effect is, their codes did.
  const std::string effect = json["effect"]                           ? json["effect"].text()
                             : finding.code == "polling_never_passed" ? "fails"
                             : finding.code == "out_of_data"          ? "cuts_short"
                                                                      : "warns";
  const auto* named = std::ranges::find(kEffectNames, effect);
  if (named == std::end(kEffectNames))
    json["effect"].refuse("must be warns, ends_search, fails or cuts_short");
  finding.effect = static_cast<Finding::Effect>(named - kEffectNames);
  return finding;
}

void read_outcomes(const Member& json, Result& result) {
  result.requests = read_requests(json["requests"]);
  const Member traffic = json["traffic"];
  result.traffic = {traffic["valid_responses"].count(), traffic["payload_sent"].count(),
                    traffic["payload_received"].count(), traffic["socket_sent"].count(),
                    traffic["socket_received"].count()};
  for (const std::string& cause : json["errors"].names()) {
    const std::uint64_t count = json["errors"][cause].count();
    if (count == 0) continue;
    const Member first = json["first_failures"][cause];
    result.errors[cause] = {count,
                            first["at"].offset(),
                            first["expected"].text(),
                            first["got"].text(),
                            first["step"].text_or_empty(),
                            first["url"].text_or_empty()};
    if (const Member request = first["request"]) result.errors[cause].request = read_request_sample(request);
  }
  result.slowest = read_slowest(json["slowest"]);
  result.urls = read_census(json["sampled_urls"]);
  result.close_races = json["close_races"].count_or_zero();
  result.uploads_cut_short = json["uploads_cut_short"].count_or_zero();
  result.outage_seconds = json["outage_seconds"].seconds_if_any();
  result.failing_seconds = json["failing_seconds"].seconds_if_any();
  result.internal_error = json["internal_error"].text_or_empty();
  for (const std::string& name : json["statuses"].names()) {
    const auto status = to_unsigned(name);
    if (!status || *status > 999) json["statuses"][name].refuse("is not an HTTP status");
    result.statuses[static_cast<int>(*status)] = json["statuses"][name].count();
  }
  for (const Member& warning : json["warnings"].elements()) result.findings.push_back(read_finding(warning));
  if (std::ranges::count(result.findings, "script_failed", &Finding::code) > 0)
    result.failed_part = "the script";
  if (const Member part = json["failed_part"]) result.failed_part = part.text();
  result.outages = read_stretches(json["outages"]);
  result.failing = read_stretches(json["failing"]);
  result.left_open = json["messages"] ? json["messages"]["streams_left_open"].count_or_zero() : 0;
  if (const Member open = json["left_open"]) result.left_open = open.count();
  result.left_unended = json["left_unended"].count_or_zero();
}

void read_users(const Member& json, Result& result) {
  if (const Member users = json["users"]) {
    result.users = {users["started"].count(), users["peak"].count(), users["dropped"].count_or_zero(),
                    users["stuck_in_setup"].count_or_zero()};
  }
  if (const Member rounds = json["rounds"]) {
    result.rounds = {rounds["completed"].count(),          rounds["failed"].count(),
                     rounds["unfinished"].count_or_zero(), rounds["stopped_short"].count_or_zero(),
                     rounds["errors"].count_or_zero(),     rounds["late_failures"].count_or_zero()};
  }
}

Figure read_figure(const Member& json, HistogramReader& reader) {
  Figure figure{json["name"].text(), json["label"].text()};
  figure.is_users_own = json["users_own"].is_true();
  if (json["kind"].text() == "time") {
    figure.times = reader.unpacked(json["histogram"]);
    figure.cut_off = reader.unpacked(json["cut_off"]);
    return figure;
  }
  if (json["kind"].text() != "count") json["kind"].refuse("must be time or count");
  return {figure.name,
          figure.label,
          Figure::Kind::kCount,
          json["unit"].text(),
          json["rate_name"].text_or_empty(),

          json["by_second"].boolean(),
          figure.is_users_own,
          json["count"].count(),
          json["work"].count(),
          json["counted_work"].count()};
}

Figures read_figures(const Member& json, HistogramReader& reader) {
  Figures figures;
  if (const Member listed = json["figures"]) {
    for (const Member& each : listed.elements()) figures.push_back(read_figure(each, reader));
    return figures;
  }
  for (auto [figure, object, member] : figure_members()) {
    if (figure.kind == Figure::Kind::kTime) {
      figure.times = reader.unpacked(json["histograms"][figure.name]);
    } else if (json[object]) {
      figure.count = json[object][member].count_or_zero();
    }
    const bool has_rate = !figure.rate_name.empty() && json[object];
    if (has_rate || figure.count + figure.times.count() != 0) figures.push_back(std::move(figure));
  }
  return figures;
}

void read_resources(const Member& json, Result& result) {
  const Member connections = json["connections"];
  result.connections = {.asked = connections["asked"].count(),
                        .never_served = connections["never_served"].count(),
                        .starved = connections["starved"].count_or_zero(),
                        .most_in_flight = connections["most_in_flight"].count_or_zero(),
                        .opened = connections["opened"].count(),
                        .failed = connections["failed"].count(),
                        .full_handshakes = connections["full_handshakes"].count(),
                        .resumed_handshakes = connections["resumed_handshakes"].count(),
                        .protocol = connections["protocol"].text_or_empty(),
                        .tls_version = connections["tls_version"].text_or_empty(),
                        .tls_cipher = connections["tls_cipher"].text_or_empty()};
  if (const Member addresses = connections["addresses"]) {
    for (const std::string& name : addresses.names())
      result.connections.addresses[name] = addresses[name].count();
  }
  result.generator = read_usage(json["generator"]);
  result.busiest_thread = json["generator"]["busiest_thread"].number(0, 1e6);
  if (const Member paused = json["generator"]["paused"]) result.generator_paused = paused.number(0, 1e6);
  if (const Member share = json["unobserved"]) result.unobserved = share.number(0, 1);
  if (const Member time = json["connection_seconds"]) {
    const auto seconds = [&](const char* name) { return time[name].number(0, 1e18); };
    result.connection_time = {seconds("in_request"), seconds("opening"), seconds("thinking"),
                              seconds("idle")};
  }
  if (json["server"]) result.server = read_usage(json["server"]);
}

ConfigValue read_config_value(const Member& json) {
  if (json.value().type == json::Value::Type::kBoolean) return json.boolean();
  if (json.value().is_integer()) return json.integer(INT64_MIN, INT64_MAX);
  if (json.value().is_number()) return static_cast<double>(json.number());
  if (!json.is_array()) return json.text();
  std::vector<std::string> list;
  for (const Member& element : json.elements()) list.push_back(element.text());
  return list;
}

void read_setting(const Member& json, Result& result) {
  for (const std::string& name : json["config"].names())
    result.config[name] = read_config_value(json["config"][name]);

  result.timeout_seconds = config_number(result.config, "timeout").value_or(0);
  result.max_rate = config_number(result.config, "max_rate");
  result.failing_rate = config_number(result.config, "failing_rate");
  result.is_search = result.config.contains("find_max_rate");
  result.has_fixed_steps = json["fixed_steps"]
                               ? json["fixed_steps"].boolean()
                               : !result.config.contains("script") && !result.config.contains("targets");

  if (const Member shard = json["shard"]) {
    const auto count = static_cast<std::uint32_t>(shard["count"].count(1, 1e6));
    result.shard = {static_cast<std::uint32_t>(shard["rank"].count(0, count - 1)), count};
    if (const Member late = shard["start_late_seconds"])
      result.shard->start_late_seconds = late.number(-1e10, 1e10);
  }
  if (const Member link = json["link"]) {
    result.link = {link["bits_per_second"].count(1), link["sent_mbps"].number(0, 1e12),
                   link["received_mbps"].number(0, 1e12)};
  }
  if (const Member study = json["study"]) {
    result.study = {
        {}, static_cast<std::uint32_t>(study["repeat"].count(1, 1e6)), study["bottleneck"].text_or_empty()};
    for (const Member& varied : study["varied"].elements(100)) {
      result.study->varied.emplace_back(varied["name"].text(), varied["value"].text());
    }
  }
}

std::vector<SearchStep> read_search(const Member& json) {
  std::vector<SearchStep> search;
  for (const Member& each : json.elements()) {
    SearchStep& step = search.emplace_back(SearchStep{.asked_rate = each["asked_rate"].number(0, 1e18),
                                                      .valid_rate = each["valid_rate"].number(0, 1e18),
                                                      .passed = each["passed"].boolean(),
                                                      .outcome = each["outcome"].text()});
    if (const Member p99 = each["p99_ms"]) step.p99 = p99.milliseconds();
  }
  return search;
}

LatencyTimeline read_timeline(const Member& json) {
  const std::uint64_t seconds = json["slice_seconds"].count(1, kLongestSeconds);
  if (!std::has_single_bit(seconds)) json["slice_seconds"].refuse("must be a power of two");
  std::vector<CoarseHistogram> slices;
  for (const Member& each : json["slices"].elements(LatencyTimeline::kMostSlices)) {
    CoarseHistogram& slice = slices.emplace_back();
    if (!each) continue;
    auto decoded = CoarseHistogram::decode(each["buckets"].text(), each["max_ms"].milliseconds());
    if (!decoded || decoded->count() != each["count"].count()) each["buckets"].refuse("is damaged");
    slice = std::move(*decoded);
  }
  return {seconds, std::move(slices)};
}

Step read_step(const Member& json, HistogramReader& reader) {
  Step step{json["name"].text(), read_requests(json["requests"]), reader.unpacked(json["histogram"])};
  step.in_every_round = json["in_every_round"].is_true();
  step.in_setup = json["in_setup"].is_true();
  step.failing_seconds = json["failing_seconds"].seconds_if_any();
  step.not_yet = json["not_yet"].count_or_zero();
  step.failing = read_stretches(json["failing"]);
  step.slowest = read_slowest(json["slowest"]);
  if (const Member timeline = json["timeline"]) step.timeline = read_timeline(timeline);
  if (const Member histograms = json["histograms"]) {
    step.failed_latency = reader.unpacked(histograms["failed_latency"]);
    step.first_byte = reader.unpacked(histograms["first_byte"]);
  }
  return step;
}

TalliedSteps read_tallied_steps(const Member& json) {
  const auto time = [](const Member& ms) { return ms ? ms.milliseconds() : Duration(); };
  TalliedSteps steps{.count = json["count"].count(),
                     .not_valid = json["not_valid"].count(),
                     .never_sent = json["never_sent"].count(),
                     .longest = time(json["longest_ms"]),
                     .highest_error_rate = json["highest_error_rate"].number(0, 1),
                     .counts_are_partial = json["counts_are_partial"].boolean()};
  for (const Member& each : json["notable"].elements()) {
    steps.notable.push_back({each["name"].text(), each["valid"].count(), each["not_valid"].count(),
                             each["samples"].count(), time(each["mean_ms"]), time(each["longest_ms"])});
  }
  return steps;
}

Interval::Phase read_phase(const Member& json) {
  for (const auto phase : {Interval::Phase::kWarmup, Interval::Phase::kMeasure, Interval::Phase::kDrain}) {
    if (json.text() == phase_name(phase)) return phase;
  }
  json.refuse("must be warmup, measure or drain");
}

Interval read_interval(const Member& json, const Figures& figures, HistogramReader& reader) {
  Interval interval{json["start"].offset(),           json["seconds"].seconds(),
                    read_phase(json["phase"]),        json["valid"].count(),
                    json["failed"].count(),           json["payload_sent"].count(),
                    json["payload_received"].count(), reader.packed(json["histogram"])};
  for (const Figure& figure : figures) {
    if (figure.is_by_second) interval.counts[figure.name] = json[figure.name].count_or_zero();
  }
  if (const Member errors = json["errors"]) {
    for (const std::string& cause : errors.names()) interval.errors[cause] = errors[cause].count();
  }
  if (const Member asked = json["asked"]) interval.asked = asked.number(0, 1e18);
  if (const Member time = json["user_seconds"]) interval.user_seconds = time.number(0, 1e18);
  for (const auto& [name, reading] : kReadings) {
    if (const Member value = json[name]) interval.*reading = value.number(0, 1e18);
  }
  return interval;
}

void read_histograms(const Member& json, Result& result) {
  HistogramReader reader;
  const Member histograms = json.require("histograms");
  result.latency = reader.unpacked(histograms["latency"]);
  result.failed_latency = reader.unpacked(histograms["failed_latency"]);
  result.cut_off_latency = reader.unpacked(histograms["cut_off_latency"]);
  result.first_byte = reader.unpacked(histograms["first_byte"]);
  result.figures = read_figures(json, reader);
  result.service_time = reader.unpacked(histograms["service_time"]);
  result.send_delay = reader.unpacked(histograms["send_delay"]);
  result.generator_delay = reader.unpacked(histograms["generator_delay"]);
  result.connections.connect_time = reader.unpacked(histograms["connect_time"]);
  result.connections.handshake_time = reader.unpacked(histograms["handshake_time"]);
  for (const Member& step : json["steps"].elements()) result.steps.push_back(read_step(step, reader));
  for (const Member& each : json["intervals"].elements(SIZE_MAX))
    result.intervals.push_back(read_interval(each, result.figures, reader));
  std::ranges::stable_sort(result.intervals, {}, [](const Interval& interval) {
    return std::pair(interval.phase, interval.start);
  });
}

Result read_run(const Member& json) {
  Result result;
  result.complete = json["complete"].boolean();
  result.title = json["title"].text_or_empty();
  const std::string_view checked = json["checked"].text();
  if (checked != "body" && checked != "status") json["checked"].refuse("must be body or status");
  result.body_checked = checked == "body";
  result.body_decoded = json["payload_decoded"].is_true();
  result.open_loop = json["open_loop"].boolean();
  const auto started_at = parse_rfc3339(json["started_at"].text());
  if (!started_at) json["started_at"].refuse("must be an RFC 3339 time");
  result.started_at = *started_at;
  result.seconds = json["seconds"].seconds();
  result.warmup_seconds = json["warmup_seconds"].seconds();
  read_setting(json, result);
  read_outcomes(json, result);
  read_users(json, result);

  read_resources(json, result);
  read_histograms(json, result);
  if (const Member steps = json["tallied_steps"]) result.tallied_steps = read_tallied_steps(steps);
  if (const Member search = json["search"]) result.search = read_search(search);
  return result;
}

}  // namespace

Result from_json(std::string_view text) {
  const json::Document document(text, {.most_entries = 10'000, .advice = "the result is damaged"});
  const Member json = document.root();
  if (const std::uint64_t format = json["format"].count(); format != 1) {
    throw UsageError(fmt::format("the result has format {}, but this version reads only format 1", format));
  }
  Result result = read_run(json);
  if (!json["groups"]) return result;
  for (const Member& group : json["groups"].elements()) {
    result.groups.push_back(read_run(group));
    result.groups.back().group = group["name"].text();
  }
  return result;
}

}  // namespace hello::stats
