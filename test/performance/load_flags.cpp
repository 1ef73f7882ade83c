#include <fmt/format.h>
#include <gflags/gflags.h>

#include "base/process.hpp"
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

DEFINE_string(server_pid, "", "Report the CPU and memory of this local process and its children.");
DEFINE_string(server_metrics, "", "Report the CPU and memory that this Prometheus URL shows.");
DEFINE_string(shard, "",
              "R/W: do part R, from 0, of a job of W parts. 'auto' asks MPI, Slurm or Kubernetes.");
DEFINE_string(start_at, "", "Connect, then start at this time: RFC 3339 or Unix seconds.");

namespace hello::performance {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMostInFlight = 2'000'000;

WallTime parse_start_time(std::string_view text) {
  if (const auto time = parse_rfc3339(trim(text))) return *time;
  const double seconds = to_double(trim(text)).value_or(-1);
  if (seconds < 0 || seconds > 7e9) {
    throw UsageError(fmt::format("'{}' is not a time; write it like 2030-01-31T12:00:00Z, or as Unix seconds",
                                 printable(text)));
  }
  return WallTime(from_seconds(seconds));
}

void read_rate(const CommandLine& command_line, RunPlan& plan) {
  load::RunSettings& run = plan.run;
  command_line.forbid_together("rate", "stages", "a constant rate is one or the other");
  if (command_line.given("rate")) {
    const double rate = PARSE_FLAG(rate, parse_rate);
    if (rate == 0)
      throw UsageError("--rate must be more than zero; leave it out to send as fast as the server answers");
    run.rate = load::RateProfile::constant(rate);
    plan.config["rate"] = rate;
  }
  if (command_line.given("stages")) {
    run.rate.emplace(PARSE_FLAG(stages, load::parse_stages));
    run.duration = std::min(run.duration.value_or(Duration::max()), from_seconds(run.rate->seconds()));
    plan.config["stages"] = printable(FLAGS_stages, 2000);
  }
  run.arrival = static_cast<load::Arrival>(for_flag("arrival", [] {
    return parse_choice(FLAGS_arrival, {"uniform", "poisson"});
  }));
  if (run.rate || command_line.given("find_max_rate")) {
    plan.config["arrival"] = to_lower(trim(FLAGS_arrival));
  } else if (command_line.given("arrival")) {
    throw UsageError("--arrival needs --rate or --stages");
  }
}

void read_length(const CommandLine& command_line, RunPlan& plan) {
  load::RunSettings& run = plan.run;
  if (command_line.given("number_of_requests")) {
    run.count = PARSE_FLAG(number_of_requests, count_between(1, 1'000'000'000'000'000));
    plan.config["number_of_requests"] = static_cast<std::int64_t>(*run.count);
  }
  if (command_line.given("duration")) run.duration = PARSE_FLAG(duration, parse_positive_duration);
  read_rate(command_line, plan);
  if (!run.count && !run.duration) run.duration = 10s;
  if (run.duration) plan.config["duration"] = to_seconds(*run.duration);

  run.warm_up_until_steady = iequals(trim(FLAGS_warmup), "auto");
  if (!run.warm_up_until_steady) run.warmup = PARSE_FLAG(warmup, parse_duration);
  plan.config["warmup"] =
      run.warm_up_until_steady ? stats::ConfigValue(std::string("auto")) : to_seconds(run.warmup);
}

void read_shard(const CommandLine& command_line, load::RunSettings& run) {
  if (command_line.given("start_at")) run.start_at = PARSE_FLAG(start_at, parse_start_time);
  if (!command_line.given("shard")) return;
  run.shard = for_flag("shard", [] {
    return load::parse_shard(FLAGS_shard, [](const char* name) { return std::getenv(name); });
  });
  const auto too_few = [&](const char* flag) {
    return UsageError(
        fmt::format("--{} is a total, and must be at least the {} shards", flag, run.shard.count));
  };
  if (run.connections < run.shard.count) throw too_few("num_connections");
  if (run.count && *run.count < run.shard.count) throw too_few("number_of_requests");
  if (run.warm_up_until_steady && run.shard.count > 1) {
    throw UsageError(
        "--warmup=auto and --shard contradict each other: shards must warm up for the same time");
  }
}

void read_server_watch(const CommandLine& command_line, RunPlan& plan) {
  load::RunSettings& run = plan.run;
  command_line.forbid_together("server_pid", "server_metrics", "give one place to read the server's figures");
  if (command_line.given("server_pid"))
    run.server_pid = static_cast<pid_t>(PARSE_FLAG(server_pid, count_between(1, INT32_MAX)));
  if (!command_line.given("server_metrics")) return;
  const http::Url url = PARSE_FLAG(server_metrics, http::parse_url);
  run.server_metrics = {.url = url, .tls = plan.client.tls, .timeout = 2s};
  // The target's credentials go to the target alone.
  const http::Url& target = plan.client.url;
  const bool same_origin = url.tls == target.tls && url.host == target.host && url.port == target.port;
  const auto authorization = plan.workload.headers.find("Authorization");
  if (!same_origin) run.server_metrics->tls.server_name.clear();
  if (!url.credentials.empty()) {
    run.server_metrics_headers.add("Authorization", http::basic_authorization(url.credentials));
  } else if (same_origin && authorization) {
    run.server_metrics_headers.add("Authorization", *authorization);
  }
}

}  // namespace

FlagGroup load_flag_group() {
  return {"Load",
          {"num_connections", "in_flight", "num_threads", "number_of_requests", "duration", "warmup", "rate",
           "stages", "arrival", "seed"}};
}

FlagGroup setting_flag_group() {
  return {"The server's figures, and many hosts", {"server_pid", "server_metrics", "shard", "start_at"}};
}

void read_load(const CommandLine& command_line, RunPlan& plan) {
  load::RunSettings& run = plan.run;
  run.connections = PARSE_FLAG(num_connections, count_between(1, 100'000'000));
  run.in_flight = static_cast<std::uint32_t>(PARSE_FLAG(in_flight, count_between(1, 10'000)));
  if (run.in_flight > 1 && !plan.client.keep_alive) {
    throw UsageError(
        "--in_flight and --nokeep_alive contradict each other: a connection would carry one request");
  }
  const std::uint64_t threads = command_line.given("num_threads")
                                    ? PARSE_FLAG(num_threads, count_between(1, 1024))
                                    : std::max(1U, usable_cores() / 2);
  run.threads = static_cast<std::uint32_t>(std::min(threads, run.connections));
  run.seed = plan.workload.seed = FLAGS_seed;
  read_length(command_line, plan);
  read_shard(command_line, run);
  read_server_watch(command_line, plan);
  if (run.shard.share_of(run.connections) * run.in_flight > kMostInFlight) {
    throw UsageError(
        fmt::format("--num_connections times --in_flight is over the limit of {} for one process",
                    format_number(kMostInFlight)));
  }

  plan.config["num_connections"] = static_cast<std::int64_t>(run.connections);
  plan.config["in_flight"] = std::int64_t{run.in_flight};
  // Left to the default, it differs between the hosts of one job.
  if (run.shard.count == 1 || command_line.given("num_threads"))
    plan.config["num_threads"] = std::int64_t{run.threads};
  plan.config["seed"] = static_cast<std::int64_t>(run.seed);
}

RunPlan read_run_plan(const CommandLine& command_line) {
  RunPlan plan;
  read_target(command_line, plan);
  read_request(command_line, plan);
  read_load(command_line, plan);
  return plan;
}

}  // namespace hello::performance
