#include "report/run_parts.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

using stats::config_number;
using stats::config_text;
using stats::format_figure;
using stats::Result;

std::string seconds_text(double seconds) {
  return seconds < 1 ? format_duration(from_seconds(seconds)) : format_number(seconds, 2) + " s";
}

std::string shard_text(const Result& result) {
  return result.shard ? fmt::format("shard {}/{}", result.shard->rank, result.shard->count) : "";
}

std::string target_text(const Result& result) {
  const stats::Connections& connections = result.connections;
  return joined({config_text(result.config, "url"), connections.protocol, connections.tls_version,
                 connections.tls_cipher, shard_text(result)});
}

std::string workload_text(const Result& result) {
  if (!result.groups.empty()) return "the total of " + counted(result.groups.size(), "group");
  return joined({config_text(result.config, "workload"), config_text(result.config, "scenario"),
                 config_text(result.config, "encoding"), config_text(result.config, "call"),
                 result.body_checked ? "status and body checked" : "only the status checked, not the body"});
}

std::string requests_text(const Result& result) {
  const stats::RequestCounts& requests = result.requests;
  std::string text =
      fmt::format("{} in {}: {} valid, {} failed, {} unfinished", format_count(requests.started()),
                  seconds_text(result.seconds), format_count(requests.valid), format_count(requests.failed),
                  format_count(requests.unfinished));
  if (requests.unsent != 0) text += fmt::format("; {} more were never sent", format_count(requests.unsent));
  if (requests.resent != 0) text += "; " + counted(requests.resent, "resend");
  if (result.warmup_seconds > 0)
    text += fmt::format(" (after {} of warm-up)", seconds_text(result.warmup_seconds));
  return text;
}

std::string statuses_text(const Result& result) {
  if (result.statuses.size() < 2 && result.requests.failed == 0) return {};
  std::vector<std::string> parts;
  parts.reserve(result.statuses.size());
  for (const auto& [status, count] : result.statuses)
    parts.push_back(fmt::format("{} x {}", format_count(count), status));
  return joined(parts);
}

std::string share_of_window(const Result& result, double seconds) {
  return fmt::format("{} ({})", seconds_text(seconds),
                     stats::format_percent(std::min(1.0, seconds / result.seconds)));
}

std::string outage_text(const Result& result) {
  const double outage = result.outage_seconds.value_or(0);
  const double failing = result.failing_seconds.value_or(0);
  if (result.seconds < 1e-9) return {};
  // A failure or two are in the counts, and are no outage.
  const bool failed_for_longer = failing - outage >= 0.01 * result.seconds;
  return joined({outage > 0 ? "the server could not be reached for " + share_of_window(result, outage) : "",
                 failed_for_longer ? "every request failed for " + share_of_window(result, failing) : ""});
}

/// Only when a part of it went on something other than requests and waiting for them to be due.
std::string connection_time_text(const std::optional<stats::ConnectionTime>& time) {
  if (!time || time->opening + time->thinking <= 0.1 * time->total()) return {};
  const auto part = [&](double seconds, std::string_view what) {
    const double percent = seconds / time->total() * 100;
    return percent < 0.5 ? "" : fmt::format("{:.0f}% {}", percent, what);
  };
  return joined({part(time->in_request, "in requests"), part(time->opening, "opening"),
                 part(time->thinking, "thinking"), part(time->idle, "idle")});
}

std::string content_text(const stats::Traffic& traffic) {
  if (traffic.valid_responses == 0) return "n/a";
  const auto each = [&](std::uint64_t bytes) {
    return format_size((bytes + traffic.valid_responses / 2) / traffic.valid_responses);
  };
  return fmt::format("{} sent, {} received per request", each(traffic.payload_sent),
                     each(traffic.payload_received));
}

std::string connections_text(const Result& result) {
  const stats::Connections& connections = result.connections;
  const double in_flight = config_number(result.config, "in_flight").value_or(1);
  const std::string threads = config_text(result.config, "num_threads");
  std::string text = format_count(connections.asked);
  if (!threads.empty()) text += fmt::format(" on {} thread{}", threads, threads == "1" ? "" : "s");
  const auto most = static_cast<double>(connections.most_in_flight);
  return joined({text,
                 in_flight <= 1 ? ""
                 : most == 0 || most >= in_flight
                     ? fmt::format("{} requests in flight on each", in_flight)
                     : fmt::format("at most {} of {} requests in flight on each", most, in_flight),
                 connections.opened != connections.asked ? format_count(connections.opened) + " opened" : "",
                 connections.failed != 0 ? counted(connections.failed, "failed attempt") : ""});
}

std::string request_rate_text(const Result& result) {
  const auto rate = result.request_rate();
  const bool none_ended = result.has_open_streams() && rate == 0;
  std::string achieved = none_ended ? "no stream ended inside the window"
                         : rate     ? format_figure(*rate) + " valid responses/s"
                                    : "n/a";
  if (!result.groups.empty()) return achieved;
  if (!result.open_loop) return achieved + " (closed loop)";
  const auto asked = config_number(result.config, "rate");
  const auto arrivals = config_number(result.config, "user_rate");
  const std::string stages = config_text(result.config, "stages");
  const std::string goal = !stages.empty() ? "stages " + stages
                           : asked         ? format_figure(*asked) + "/s asked"
                           : arrivals      ? format_figure(*arrivals) + " new users/s asked"
                                           : "";
  return fmt::format("{} ({})", achieved,
                     joined({"open loop", goal.empty() || !result.shard ? goal : goal + " of all shards",
                             config_text(result.config, "arrival")}));
}

std::string users_text(const Result& result) {
  if (!result.users) return {};
  const auto [started, peak, dropped, stuck] = *result.users;
  return joined({format_count(started),
                 peak != started ? fmt::format("at most {} at once", format_count(peak)) : "",
                 dropped != 0 ? format_count(dropped) + " more found no room" : "",
                 stuck != 0 ? format_count(stuck) + " never got through setup" : ""});
}

std::string rounds_text(const std::optional<stats::Rounds>& rounds) {
  if (!rounds) return {};
  return joined({format_count(rounds->completed) + " completed", format_count(rounds->failed) + " failed",
                 rounds->unfinished != 0 ? format_count(rounds->unfinished) + " unfinished" : ""});
}

/// Counts that share a label share a row.
std::vector<Fact> count_facts(const Result& result) {
  std::vector<Fact> facts;
  for (const stats::Figure& figure : result.figures) {
    if (figure.kind != stats::Figure::Kind::kCount || !figure.has_data()) continue;
    if (facts.empty() || facts.back().label != figure.label) facts.push_back({figure.label});
    const auto rate = figure.rate_name.empty() ? std::nullopt : figure.rate(result.seconds);
    facts.back().text = joined({facts.back().text, format_count(figure.count) + " " + figure.unit,
                                rate ? format_figure(*rate) + "/s" : ""});
  }
  return facts;
}

std::string bit_rate_text(const Result& result, std::uint64_t sent, std::uint64_t received) {
  if (!result.mbps(sent)) return "n/a";
  return fmt::format("{} Mbps sent, {} Mbps received", format_figure(*result.mbps(sent)),
                     format_figure(*result.mbps(received)));
}

/// Says which bytes were counted, wherever bodies may have come compressed.
std::string decoding_text(const Result& result) {
  if (result.body_decoded) return " (after decoding)";
  return to_lower(config_text(result.config, "header")).find("accept-encoding:") != std::string::npos
             ? " (not decoded)"
             : "";
}

std::string link_text(const std::optional<stats::Link>& link) {
  if (!link) return {};
  return fmt::format("{} Mbps sent ({:.1f}%), {} Mbps received ({:.1f}%)", format_figure(link->sent_mbps),
                     link->sent_mbps / link->capacity_mbps() * 100, format_figure(link->received_mbps),
                     link->received_mbps / link->capacity_mbps() * 100);
}

std::string time_text(const stats::Histogram& histogram) {
  if (histogram.count() == 0) return {};
  return fmt::format("mean {}, max {}", duration_text(histogram.mean()), duration_text(histogram.max()));
}

std::string handshake_text(const stats::Connections& connections) {
  if (connections.handshake_time.count() == 0) return {};
  return fmt::format("{} ({} full, {} resumed)", time_text(connections.handshake_time),
                     format_count(connections.full_handshakes), format_count(connections.resumed_handshakes));
}

/// Empty if the URL says it all, by naming the only address or `localhost`.
std::string addresses_text(const Result& result) {
  const auto& addresses = result.connections.addresses;
  const auto has = [&](const char* setting) { return result.config.contains(setting); };
  if (addresses.size() == 1 && !has("proxy") && !has("connect_to") && !has("unix_socket")) {
    const std::string url = stats::config_text(result.config, "url");
    const std::string& only = addresses.begin()->first;
    for (const std::string& host : {only.substr(0, only.rfind(':')), std::string("localhost")}) {
      if (url.find("//" + host + ":") != std::string::npos ||
          url.find("//" + host + "/") != std::string::npos)
        return {};
    }
  }
  std::vector<std::string> parts;
  parts.reserve(addresses.size());
  for (const auto& [address, opened] : addresses)
    parts.push_back(fmt::format("{} ({})", printable(address), counted(opened, "connection")));
  return (has("proxy") && !parts.empty() ? "the proxy at " : "") + joined(parts);
}

std::string usage_text(const Result& result, const stats::Usage& usage) {
  const std::string share =
      result.request_rate() ? fmt::format(" ({:.0f}% of a core)", usage.cpu_seconds / result.seconds * 100)
                            : "";
  return fmt::format("{} s of CPU{}, peak memory {}", format_number(usage.cpu_seconds, 2), share,
                     format_size(usage.peak_memory_bytes));
}

}  // namespace

std::string verdict_line(const stats::Verdict& verdict) {
  return (verdict.passed ? "PASSED: " : "FAILED: ") + verdict.summary();
}

std::string run_title(const Result& result) {
  if (!result.title.empty()) return result.title;
  return (result.is_search ? "Capacity of " : "Load test of ") + config_text(result.config, "url");
}

std::string run_outline(const Result& result) {
  return joined({result.title.empty() ? "" : config_text(result.config, "url"), date_text(result.started_at),
                 seconds_text(result.seconds),
                 !result.groups.empty()               ? counted(result.groups.size(), "group")
                 : result.config.contains("scenario") ? config_text(result.config, "scenario")
                                                      : config_text(result.config, "workload") + " workload",
                 counted(result.connections.asked, "connection"), shard_text(result)});
}

std::vector<Fact> run_facts(const Result& result) {
  const stats::Traffic& traffic = result.traffic;
  const auto found = result.max_rate;
  const auto delay = config_number(result.config, "start_after");
  std::vector<Fact> facts{
      {"Study", result.study ? varied_text(result.study->varied) : ""},
      {"Rate found",
       found ? joined({fmt::format("{} {}", format_figure(*found), stats::searched_unit(result.config)),
                       result.failing_rate ? "and it failed at " + format_figure(*result.failing_rate) : ""})
             : ""},
      {"Target", target_text(result)},
      {"Workload", workload_text(result)},
      {"Requests", requests_text(result)},
      {"Start", delay ? seconds_text(*delay) + " into the run" : ""},
      {"Users", users_text(result)},
      {"Rounds", rounds_text(result.rounds)},
      {"Statuses", statuses_text(result)},
      {"Outage", outage_text(result)},
      {"Unobserved", result.unobserved >= 0.005
                         ? share_of_window(result, *result.unobserved * result.seconds) +
                               ", while the generator was held up"
                         : ""},
      {"Content size", result.has_open_streams() ? "" : content_text(traffic)},
      {"Connections", connections_text(result)},
      {"Addresses", addresses_text(result)},
      {"Connection time", connection_time_text(result.connection_time)},
      {"Request rate", request_rate_text(result)},
      {"Streams", result.has_open_streams() ? format_count(result.left_open) + " still open at the end" : ""},
  };
  std::ranges::move(count_facts(result), std::back_inserter(facts));
  facts.insert(
      facts.end(),
      {
          {"Payload rate",
           bit_rate_text(result, traffic.payload_sent, traffic.payload_received) + decoding_text(result)},
          {"Socket rate", bit_rate_text(result, traffic.socket_sent, traffic.socket_received)},
          {"Link rate", link_text(result.link)},
          {"Connect time", time_text(result.connections.connect_time)},
          {"Handshake time", handshake_text(result.connections)},
          {"Generator", result.group.empty() ? usage_text(result, result.generator) : ""},
          {"Server", result.server && result.group.empty() ? usage_text(result, *result.server) : ""},
          {"Bottleneck", result.study ? bottleneck_text(result.study->bottleneck) : ""},
      });
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  return facts;
}

}  // namespace hello::report
