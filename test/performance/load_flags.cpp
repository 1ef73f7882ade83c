#include <fmt/format.h>
#include <gflags/gflags.h>

#include "base/text.hpp"
#include "run_flags.hpp"

DEFINE_string(num_connections, "16", "Connections.");
DEFINE_string(in_flight, "1", "Requests at once on each connection: pipelined, or as HTTP/2 streams.");
DEFINE_string(num_threads, "",
              "Event loops. Default: half the usable cores, and never more than connections.");
DEFINE_string(number_of_requests, "", "End after this many requests.");
DEFINE_string(duration, "",
              "End after this long. Default: 10s, unless there is a count or there are stages.");
DEFINE_string(warmup, "0", "Load this long before measuring, or 'auto' until the rate is steady.");
DEFINE_string(rate, "",
              "Requests per second in all, whatever the server does. Default: as fast as it answers.");
DEFINE_string(stages, "", "A changing rate. 10s:1000,30s:1000 ramps from 0 to 1000, then holds.");
DEFINE_string(arrival, "uniform", "Spacing at a set rate: uniform or poisson.");
DEFINE_uint64(seed, 1, "Seed for schedules, payloads and a scenario's choices.");
DEFINE_bool(find_max_rate, false,
            "Search for the highest rate that meets --threshold, in steps of --duration, starting from "
            "--rate or --user_rate if given.");

DEFINE_string(server_pid, "", "Report the CPU and memory of this local process and its children.");
DEFINE_string(server_metrics, "", "Report the CPU and memory that this Prometheus URL shows.");
DEFINE_string(shard, "",
              "R/W: do part R, from 0, of a job of W parts. 'auto' asks MPI, Slurm or Kubernetes.");
DEFINE_string(start_at, "", "Connect, then start at this time: RFC 3339 or Unix seconds.");

namespace hello::performance {
namespace {

WallTime parse_start_time(std::string_view text) {
  if (const auto time = parse_rfc3339(trim(text))) return *time;
  const double seconds = to_double(trim(text)).value_or(-1);
  if (seconds < 0 || seconds > 7e9) {
    throw UsageError(fmt::format("'{}' is not a time; write it like 2030-01-31T12:00:00Z, or as Unix seconds",
                                 printable(text)));
  }
  return WallTime(from_seconds(seconds));
}

load::Arrival parse_arrival(std::string_view text) {
  return static_cast<load::Arrival>(parse_choice(text, {"uniform", "poisson"}));
}

/// Empty for `auto`.
std::optional<Duration> parse_warmup(std::string_view text) {
  return iequals(trim(text), "auto") ? std::nullopt : std::optional(parse_duration(text));
}

load::Shard parse_shard(std::string_view text) {
  return load::parse_shard(text, [](const char* name) { return std::getenv(name); });
}

}  // namespace

FlagGroup load_flag_group() {
  return {"Load",
          {"num_connections", "in_flight", "num_threads", "number_of_requests", "duration", "warmup", "rate",
           "stages", "arrival", "seed", "find_max_rate"}};
}

FlagGroup setting_flag_group() {
  return {"The server's figures, and many hosts", {"server_pid", "server_metrics", "shard", "start_at"}};
}

void read_load(const CommandLine& command_line, load::Options& options) {
  options.num_connections = PARSE_IF_GIVEN(num_connections, count_within(load::kConnectionBounds));
  options.in_flight = PARSE_FLAG(in_flight, count_within(load::kInFlightBounds));
  options.num_threads = PARSE_IF_GIVEN(num_threads, count_within(load::kThreadBounds));
  options.number_of_requests = PARSE_IF_GIVEN(number_of_requests, count_within(load::kRequestBounds));
  options.duration = PARSE_IF_GIVEN(duration, parse_positive_duration);
  const std::optional<Duration> warmup = PARSE_FLAG(warmup, parse_warmup);
  options.warmup = warmup.value_or(Duration::zero());
  options.warm_up_until_steady = !warmup;
  options.rate = PARSE_IF_GIVEN(rate, parse_rate);
  check_overridden_values("stages", load::parse_stages);
  options.stages = IF_GIVEN(stages);
  options.arrival = PARSE_IF_GIVEN(arrival, parse_arrival);
  options.seed = FLAGS_seed;
  options.find_max_rate = IF_GIVEN(find_max_rate);

  options.server_pid = PARSE_IF_GIVEN(server_pid, count_within(load::kPidBounds));
  options.server_metrics = IF_GIVEN(server_metrics);
  options.shard = PARSE_IF_GIVEN(shard, parse_shard);
  options.start_at = PARSE_IF_GIVEN(start_at, parse_start_time);
}

}  // namespace hello::performance
