#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "results/figure_members.hpp"
#include "results/percentiles.hpp"
#include "results/result_json.hpp"

namespace hello::stats {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// Listed even when zero, so that scripts need not test for them.
constexpr const char* kUsualCauses[] = {"body_mismatch", "status",  "header_mismatch", "capture",
                                        "truncated",     "timeout", "reset",           "closed",
                                        "malformed",     "tls",     "connect"};

OrderedJson or_null(std::optional<double> value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

OrderedJson or_null(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}

OrderedJson figures_json(const Histogram& times, const Histogram& cut_off = {}) {
  const auto ms = [&](std::optional<double> percent) {
    return or_null(to_milliseconds(statistic(times, cut_off, percent)));
  };
  OrderedJson json{{"min", ms(0)}, {"mean", ms(std::nullopt)}};
  for (const Percentile& percentile : kPercentiles)
    json[std::string(percentile.key)] = ms(percentile.percent);
  json["max"] = ms(100);
  return json;
}

OrderedJson stretches_json(const Stretches& stretches) {
  OrderedJson json = OrderedJson::array();
  for (const auto& [start, end] : stretches) json.push_back(OrderedJson::array({start, end}));
  return json;
}

OrderedJson histogram_json(const PackedHistogram& histogram) {
  const Totals& totals = histogram.totals();
  if (totals.count == 0) return nullptr;
  return {{"count", totals.count},
          {"min_ns", totals.min},
          {"max_ns", totals.max},
          {"sum_ns", fmt::format("{}", totals.sum)},
          {"hdr", histogram.encode()}};
}

OrderedJson histogram_json(const Histogram& histogram) {
  return histogram_json(PackedHistogram(histogram));
}

OrderedJson sample_json(const RequestSample& sample) {
  std::string text = "{";
  append_members(text, sample);
  return OrderedJson::parse(text + "}");
}

OrderedJson slowest_json(const Slowest& slowest) {
  OrderedJson json = OrderedJson::array();
  for (const RequestSample& sample : slowest) json.push_back(sample_json(sample));
  return json;
}

/// Only the URLs of the slowest requests are of use to a reader.
OrderedJson census_json(const Result& result) {
  OrderedJson counts = OrderedJson::object();
  for (const RequestSample& sample : result.slowest) {
    if (result.urls.by_url.contains(sample.url)) counts[sample.url] = result.urls.by_url.at(sample.url);
  }
  return {{"requests", result.urls.requests}, {"by_url", counts}};
}

OrderedJson requests_json(const RequestCounts& requests) {
  return {{"started", requests.started()},     {"valid", requests.valid},   {"failed", requests.failed},
          {"unfinished", requests.unfinished}, {"unsent", requests.unsent}, {"resent", requests.resent}};
}

OrderedJson usage_json(const Usage& usage) {
  return {{"cpu_seconds", usage.cpu_seconds}, {"peak_memory_bytes", usage.peak_memory_bytes}};
}

OrderedJson connections_json(const Connections& connections) {
  return {{"asked", connections.asked},
          {"never_served", connections.never_served},
          {"starved", connections.starved},
          {"most_in_flight", connections.most_in_flight},
          {"opened", connections.opened},
          {"failed", connections.failed},
          {"full_handshakes", connections.full_handshakes},
          {"resumed_handshakes", connections.resumed_handshakes},
          {"protocol", or_null(connections.protocol)},
          {"tls_version", or_null(connections.tls_version)},
          {"tls_cipher", or_null(connections.tls_cipher)},
          {"addresses", connections.addresses},
          {"connect_ms", figures_json(connections.connect_time)},
          {"handshake_ms", figures_json(connections.handshake_time)}};
}

OrderedJson connection_time_json(const std::optional<ConnectionTime>& time) {
  if (!time) return nullptr;
  return {{"in_request", time->in_request},
          {"opening", time->opening},
          {"thinking", time->thinking},
          {"idle", time->idle}};
}

OrderedJson timeline_json(const LatencyTimeline& timeline) {
  OrderedJson slices = OrderedJson::array();
  for (const CoarseHistogram& slice : timeline.slices()) {
    OrderedJson& json = slices.emplace_back();
    if (slice.count() == 0) continue;
    json = {{"count", slice.count()},
            {"p50_ms", or_null(to_milliseconds(slice.percentile(50)))},
            {"p99_ms", or_null(to_milliseconds(slice.percentile(99)))},
            {"max_ms", or_null(to_milliseconds(slice.percentile(100)))},
            {"buckets", slice.encode()}};
  }
  return {{"slice_seconds", timeline.slice_seconds()}, {"slices", std::move(slices)}};
}

OrderedJson step_json(const Step& step) {
  OrderedJson json{{"name", step.name},
                   {"in_every_round", step.in_every_round},
                   {"in_setup", step.in_setup},
                   {"failing_seconds", or_null(step.failing_seconds)},
                   {"requests", requests_json(step.requests)},
                   {"latency_ms", figures_json(step.latency)},
                   {"all_latency_ms", figures_json(all_latency(step))},
                   {"first_byte_ms", figures_json(step.first_byte)},
                   {"histogram", histogram_json(step.latency)},
                   {"histograms",
                    {{"failed_latency", histogram_json(step.failed_latency)},
                     {"first_byte", histogram_json(step.first_byte)}}}};
  json["slowest"] = slowest_json(step.slowest);
  if (step.not_yet != 0) json["not_yet"] = step.not_yet;
  if (step.failing) json["failing"] = stretches_json(*step.failing);
  if (!step.timeline.slices().empty()) json["timeline"] = timeline_json(step.timeline);
  return json;
}

void add_users(OrderedJson& json, const Result& result) {
  json["users"] = nullptr;
  json["rounds"] = nullptr;
  if (const auto& users = result.users) {
    json["users"] = {{"started", users->started},
                     {"peak", users->peak},
                     {"dropped", users->dropped},
                     {"stuck_in_setup", users->stuck_in_setup}};
  }
  if (const auto& rounds = result.rounds) {
    json["rounds"] = {{"started", rounds->started()},
                      {"completed", rounds->completed},
                      {"failed", rounds->failed},
                      {"unfinished", rounds->unfinished},
                      {"stopped_short", rounds->stopped_short},
                      {"errors", rounds->errors},
                      {"late_failures", rounds->late_failures}};
  }
}

void add_figure_members(OrderedJson& json, const Result& result) {
  for (const auto& [declared, object, member] : figure_members()) {
    const Figure* found = find_figure(result.figures, declared.name);
    const Figure& figure = found != nullptr ? *found : declared;
    if (declared.kind == Figure::Kind::kTime) {
      json[figure.name + "_ms"] = figures_json(figure.times, figure.cut_off);
      continue;
    }
    OrderedJson& counts = json[object];
    if (counts.is_null() && (found == nullptr || !figure.has_data())) continue;
    counts[member] = figure.count;
    if (!declared.rate_name.empty()) counts["rate"] = or_null(figure.rate(result.seconds));
  }
  json["server_timing"] = OrderedJson::object();
  for (const Figure& figure : result.figures) {
    if (figure.is_servers_own())
      json["server_timing"][figure.name.substr(kServerTiming.size())] =
          figures_json(figure.times, figure.cut_off);
  }
  if (!json["messages"].is_null()) json["messages"]["streams_left_open"] = result.left_open;
}

OrderedJson figure_json(const Figure& figure, double seconds) {
  if (figure.kind == Figure::Kind::kTime) {
    return {{"name", figure.name},
            {"label", figure.label},
            {"kind", "time"},
            {"users_own", figure.is_users_own},
            {"ms", figures_json(figure.times, figure.cut_off)},
            {"histogram", histogram_json(figure.times)},
            {"cut_off", histogram_json(figure.cut_off)}};
  }
  return {{"name", figure.name},
          {"label", figure.label},
          {"kind", "count"},
          {"users_own", figure.is_users_own},
          {"count", figure.count},
          {"unit", figure.unit},
          {"rate_name", or_null(figure.rate_name)},
          {"rate", or_null(figure.rate(seconds))},

          {"by_second", figure.is_by_second},
          {"work", figure.work},
          {"counted_work", figure.counted_work}};
}

void add_headline(OrderedJson& json, const Result& result) {
  json["format"] = 1;
  json["complete"] = result.complete;
  if (!result.internal_error.empty()) {
    json["internal_error"] = result.internal_error;
    json["failed_part"] = result.failed_part;
  }
  if (!result.title.empty()) json["title"] = result.title;
  json["config"] = OrderedJson::object();
  for (const auto& [name, value] : result.config) {
    json["config"][name] = std::visit([](const auto& held) { return OrderedJson(held); }, value);
  }
  json["checked"] = result.body_checked ? "body" : "status";
  json["payload_decoded"] = result.body_decoded;
  json["seconds"] = result.seconds;
  json["requests"] = requests_json(result.requests);
  json["error_rate"] = or_null(result.error_rate());
  for (const char* cause : kUsualCauses) json["errors"][cause] = 0;
  for (const auto& [cause, failures] : result.errors) json["errors"][cause] = failures.count;
  json["statuses"] = OrderedJson::object();
  for (const auto& [status, count] : result.statuses) json["statuses"][std::to_string(status)] = count;
  json["request_rate"] = or_null(result.request_rate());
  json["mbps"] = {{"payload_sent", or_null(result.mbps(result.traffic.payload_sent))},
                  {"payload_received", or_null(result.mbps(result.traffic.payload_received))},
                  {"socket_sent", or_null(result.mbps(result.traffic.socket_sent))},
                  {"socket_received", or_null(result.mbps(result.traffic.socket_received))}};
  json["latency_ms"] = figures_json(result.latency, result.cut_off_latency);
  json["all_latency_ms"] = figures_json(all_latency(result), result.cut_off_latency);
  json["first_byte_ms"] = figures_json(result.first_byte);
  add_users(json, result);
  add_figure_members(json, result);
  json["outage_seconds"] = or_null(result.outage_seconds);
  json["failing_seconds"] = or_null(result.failing_seconds);
  json["warnings"] = OrderedJson::array();
  for (const Finding& finding : result.findings) {
    json["warnings"].push_back({{"code", finding.code},
                                {"message", finding.message},
                                {"effect", kEffectNames[static_cast<std::size_t>(finding.effect)]}});
  }
}

void add_details(OrderedJson& json, const Result& result) {
  json["first_failures"] = OrderedJson::object();
  for (const auto& [cause, failures] : result.errors) {
    if (failures.count == 0) continue;
    json["first_failures"][cause] = {{"at", failures.first_at},
                                     {"expected", failures.expected},
                                     {"got", failures.got},
                                     {"step", or_null(failures.step)},
                                     {"url", or_null(failures.url)}};
    if (failures.request) json["first_failures"][cause]["request"] = sample_json(*failures.request);
  }
  json["slowest"] = slowest_json(result.slowest);
  json["sampled_urls"] = census_json(result);
  json["left_open"] = result.left_open;
  json["left_unended"] = result.left_unended;
  if (result.outages) json["outages"] = stretches_json(*result.outages);
  if (result.failing) json["failing"] = stretches_json(*result.failing);
  json["close_races"] = result.close_races;
  json["uploads_cut_short"] = result.uploads_cut_short;
  json["started_at"] = format_rfc3339(result.started_at);
  json["warmup_seconds"] = result.warmup_seconds;
  json["open_loop"] = result.open_loop;
  json["service_time_ms"] = figures_json(result.service_time);
  json["send_delay_ms"] = figures_json(result.send_delay);
  json["generator_delay_ms"] = figures_json(result.generator_delay);
  json["unobserved"] = or_null(result.unobserved);
  json["traffic"] = {{"valid_responses", result.traffic.valid_responses},
                     {"payload_sent", result.traffic.payload_sent},
                     {"payload_received", result.traffic.payload_received},
                     {"socket_sent", result.traffic.socket_sent},
                     {"socket_received", result.traffic.socket_received}};
  json["connections"] = connections_json(result.connections);
  json["connection_seconds"] = connection_time_json(result.connection_time);
  json["generator"] = usage_json(result.generator);
  json["generator"]["busiest_thread"] = result.busiest_thread;
  json["generator"]["paused"] = result.generator_paused;
  json["server"] = result.server ? usage_json(*result.server) : OrderedJson();
}

void add_setting(OrderedJson& json, const Result& result) {
  if (const auto& shard = result.shard) {
    json["shard"] = {{"rank", shard->rank},
                     {"count", shard->count},
                     {"start_late_seconds", or_null(shard->start_late_seconds)}};
  }
  if (const auto& link = result.link) {
    json["link"] = {{"bits_per_second", link->bits_per_second},
                    {"sent_mbps", link->sent_mbps},
                    {"received_mbps", link->received_mbps},
                    {"sent_utilisation", link->sent_mbps / link->capacity_mbps()},
                    {"received_utilisation", link->received_mbps / link->capacity_mbps()}};
  }
  if (const auto& study = result.study) {
    OrderedJson varied = OrderedJson::array();
    for (const auto& [name, value] : study->varied) varied.push_back({{"name", name}, {"value", value}});
    json["study"] = {
        {"varied", varied}, {"repeat", study->repeat}, {"bottleneck", or_null(study->bottleneck)}};
  }
  for (const SearchStep& step : result.search) {
    json["search"].push_back({{"asked_rate", step.asked_rate},
                              {"valid_rate", step.valid_rate},
                              {"p99_ms", or_null(to_milliseconds(step.p99))},
                              {"passed", step.passed},
                              {"outcome", step.outcome}});
  }
}

OrderedJson tallied_steps_json(const TalliedSteps& steps) {
  OrderedJson notable = OrderedJson::array();
  for (const StepTally& tally : steps.notable) {
    notable.push_back({{"name", tally.name},
                       {"valid", tally.valid},
                       {"not_valid", tally.not_valid},
                       {"samples", tally.samples},
                       {"mean_ms", or_null(tally.samples == 0 ? std::nullopt : to_milliseconds(tally.mean))},
                       {"longest_ms", *to_milliseconds(tally.longest)}});
  }
  return {{"count", steps.count},
          {"not_valid", steps.not_valid},
          {"never_sent", steps.never_sent},
          {"longest_ms", *to_milliseconds(steps.longest)},
          {"highest_error_rate", steps.highest_error_rate},
          {"counts_are_partial", steps.counts_are_partial},
          {"notable", notable}};
}

void add_histograms(OrderedJson& json, const Result& result) {
  json["figures"] = OrderedJson::array();
  for (const Figure& figure : result.figures) json["figures"].push_back(figure_json(figure, result.seconds));
  json["fixed_steps"] = result.has_fixed_steps;
  json["steps"] = OrderedJson::array();
  for (const Step& step : result.steps) json["steps"].push_back(step_json(step));
  if (result.tallied_steps) json["tallied_steps"] = tallied_steps_json(*result.tallied_steps);
  json["histograms"] = {{"latency", histogram_json(result.latency)},
                        {"failed_latency", histogram_json(result.failed_latency)},
                        {"cut_off_latency", histogram_json(result.cut_off_latency)},
                        {"first_byte", histogram_json(result.first_byte)},
                        {"service_time", histogram_json(result.service_time)},
                        {"send_delay", histogram_json(result.send_delay)},
                        {"generator_delay", histogram_json(result.generator_delay)},
                        {"connect_time", histogram_json(result.connections.connect_time)},
                        {"handshake_time", histogram_json(result.connections.handshake_time)}};
  for (const FigureMember& each : figure_members()) {
    if (each.figure.kind != Figure::Kind::kTime) continue;
    const Figure* figure = find_figure(result.figures, each.figure.name);
    json["histograms"][each.figure.name] = figure != nullptr ? histogram_json(figure->times) : OrderedJson();
  }
  OrderedJson& intervals = json["intervals"] = OrderedJson::array();
  for (const Interval& interval : result.intervals) {
    intervals.push_back({{"start", interval.start},
                         {"seconds", interval.seconds},
                         {"phase", phase_name(interval.phase)},
                         {"valid", interval.valid},
                         {"failed", interval.failed},
                         {"payload_sent", interval.payload_sent},
                         {"payload_received", interval.payload_received},
                         {"histogram", histogram_json(interval.latency)}});
    for (const Figure& figure : result.figures) {
      if (figure.is_by_second) intervals.back()[figure.name] = interval.count_of(figure);
    }
    if (interval.asked > 0) intervals.back()["asked"] = interval.asked;
    if (interval.user_seconds > 0) intervals.back()["user_seconds"] = interval.user_seconds;
    for (const auto& [name, reading] : kReadings) {
      if (interval.*reading) intervals.back()[name] = *(interval.*reading);
    }
    for (const auto& [cause, count] : interval.errors) intervals.back()["errors"][cause] = count;
  }
}

OrderedJson verdict_json(const VerdictRecord& verdict) {
  OrderedJson checks = OrderedJson::array();
  for (const auto& [threshold, value, passed] : verdict.thresholds)
    checks.push_back({{"threshold", threshold}, {"value", or_null(value)}, {"passed", passed}});
  OrderedJson diagnoses = OrderedJson::array();
  for (const Finding& each : verdict.diagnoses)
    diagnoses.push_back({{"code", each.code}, {"message", each.message}});
  return {{"passed", verdict.passed},
          {"summary", verdict.summary},
          {"thresholds", checks},
          {"diagnoses", diagnoses}};
}

OrderedJson result_json(const Result& result, const VerdictRecord* verdict) {
  OrderedJson json;
  if (!result.group.empty()) json["name"] = result.group;
  add_headline(json, result);
  if (verdict != nullptr) json["verdict"] = verdict_json(*verdict);
  add_details(json, result);
  add_setting(json, result);
  add_histograms(json, result);
  for (std::size_t i = 0; i < result.groups.size(); ++i)
    json["groups"].push_back(
        result_json(result.groups[i], verdict != nullptr ? &verdict->groups.at(i) : nullptr));
  return json;
}

}  // namespace

std::string to_json(const Result& result, const std::optional<VerdictRecord>& verdict) {
  const OrderedJson json = result_json(result, verdict ? &*verdict : nullptr);
  // Escaping all but ASCII keeps the line harmless on a terminal.
  return json.dump(-1, ' ', true, OrderedJson::error_handler_t::replace);
}

}  // namespace hello::stats
