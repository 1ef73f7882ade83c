// How hard and how long to load, on how many hosts, and which server to watch.

#include <fmt/format.h>

#include <cmath>

#include "base/process.hpp"
#include "base/text.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

void check_search(const Options& options) {
  const auto forbid = [](std::string_view flag, const auto& option) {
    forbid_together(option.has_value(), "find_max_rate", flag,
                    "the search makes timed runs of its own, on one host");
  };
  forbid("number_of_requests", options.number_of_requests);
  forbid("stages", options.stages);
  forbid("shard", options.shard);
  forbid("start_at", options.start_at);
}

void plan_rate(const Options& options, Plan& plan) {
  RunSettings& run = plan.run;
  forbid_together(options.rate && options.stages, "rate", "stages", "a constant rate is one or the other");
  if (options.rate) {
    require(*options.rate > 0 && std::isfinite(*options.rate),
            "--rate must be more than zero; leave it out to send as fast as the server answers");
    run.rate = RateProfile::constant(*options.rate);
    plan.config["rate"] = *options.rate;
  }
  if (options.stages) {
    run.rate.emplace(for_flag("stages", [&] { return parse_stages(*options.stages); }));
    run.duration = std::min(run.duration.value_or(Duration::max()), from_seconds(run.rate->seconds()));
    plan.config["stages"] = printable(*options.stages, 2000);
  }
  run.arrival = options.arrival.value_or(Arrival::kUniform);
  if (run.is_open_loop() || options.find_max_rate.has_value()) {
    plan.config["arrival"] = std::string(run.arrival == Arrival::kUniform ? "uniform" : "poisson");
  } else {
    require(!options.arrival, "--arrival needs --rate, --stages or --user_rate");
  }
}

void plan_length(const Options& options, Plan& plan) {
  RunSettings& run = plan.run;
  if (options.number_of_requests) {
    run.count = within(kRequestBounds, "number_of_requests", *options.number_of_requests);
    plan.config["number_of_requests"] = static_cast<std::int64_t>(*run.count);
  }
  require(options.duration.value_or(1s) > 0s, "--duration must be more than zero");
  if (!run.duration) run.duration = options.duration;
  plan_rate(options, plan);
  if (!run.count && !run.duration) run.duration = 10s;
  if (run.duration) plan.config["duration"] = to_seconds(*run.duration);

  require(options.warmup >= 0s, "--warmup cannot be negative");
  run.warm_up_until_steady = options.warm_up_until_steady;
  if (!run.warm_up_until_steady) run.warmup = options.warmup;
  plan.config["warmup"] =
      run.warm_up_until_steady ? stats::ConfigValue(std::string("auto")) : to_seconds(run.warmup);
}

void plan_shard(const Options& options, RunSettings& run) {
  run.start_at = options.start_at;
  run.shard = options.shard.value_or(Shard());
  require(run.shard.rank < run.shard.count, "--shard: the rank must be below the number of shards");
  const auto require_enough = [&](std::string_view flag, std::uint64_t total) {
    require(total >= run.shard.count,
            fmt::format("--{} is a total, and must be at least the {} shards", flag, run.shard.count));
  };
  require_enough(!run.users            ? "num_connections"
                 : options.user_stages ? "user_stages"
                                       : "num_users",
                 run.connections);
  run.shard = run.shard.with_connections(run.connections);
  if (run.count) require_enough("number_of_requests", *run.count);
  forbid_together(run.warm_up_until_steady && run.shard.count > 1, "warmup=auto", "shard",
                  "shards must warm up for the same time");
}

/// How many requests the job will send at least, or 0 unless a count or an even, constant rate says so.
std::uint64_t fewest_requests(const RunSettings& run, std::optional<double> constant_rate) {
  if (!run.duration) return run.count.value_or(0);
  if (!constant_rate || run.arrival != Arrival::kUniform) return 0;
  return std::min(run.count.value_or(UINT64_MAX),
                  static_cast<std::uint64_t>(std::min(1e18, *constant_rate * to_seconds(*run.duration))));
}

void plan_server_watch(const Options& options, Plan& plan) {
  RunSettings& run = plan.run;
  forbid_together(options.server_pid && options.server_metrics, "server_pid", "server_metrics",
                  "give one place to read the server's figures");
  if (options.server_pid)
    run.server_pid = static_cast<pid_t>(within(kPidBounds, "server_pid", *options.server_pid));
  if (!options.server_metrics) return;
  const http::Url url = for_flag("server_metrics", [&] { return http::parse_url(*options.server_metrics); });
  // The page is read over HTTP/1.1, and from one address, since its counters are those of one process.
  const http::ClientSettings route = plan.client.for_origin(url);
  run.server_metrics = {.url = url,
                        .tls = plan.client.tls,
                        .timeout = 2s,
                        .proxy = route.proxy,
                        .unix_socket = route.unix_socket,
                        .connect_to = route.connect_to};
  if (const auto agent = plan.workload.headers.find("User-Agent"))
    run.server_metrics_headers.add("User-Agent", *agent);
  // The target's credentials go to the target alone.
  const bool is_on_target = same_origin(url, plan.client.url);
  const auto authorization = plan.workload.headers.find("Authorization");
  if (!is_on_target) run.server_metrics->tls.server_name.clear();
  if (!url.credentials.empty()) {
    run.server_metrics_headers.add("Authorization", http::basic_authorization(url.credentials));
  } else if (is_on_target && authorization) {
    run.server_metrics_headers.add("Authorization", *authorization);
  }
}

}  // namespace

void plan_load(const Options& options, Plan& plan) {
  plan.finds_max_rate = options.find_max_rate.value_or(false);
  if (plan.finds_max_rate) check_search(options);
  RunSettings& run = plan.run;
  run.connections = within(kConnectionBounds, "num_connections", options.num_connections.value_or(16));
  plan_users(options, plan);
  run.in_flight = static_cast<std::uint32_t>(within(kInFlightBounds, "in_flight", options.in_flight));
  forbid_together(run.in_flight > 1 && !plan.client.keep_alive, "in_flight", "nokeep_alive",
                  "a connection would carry one request");
  const std::uint64_t threads = options.num_threads
                                    ? within(kThreadBounds, "num_threads", *options.num_threads)
                                    : std::max(1U, usable_cores() / 2);
  run.threads = static_cast<std::uint32_t>(std::min(threads, run.connections));
  run.seed = plan.workload.seed = options.seed;
  plan_length(options, plan);
  plan_shard(options, run);
  plan.workload.shard = run.shard;
  plan.client.first_address_turn = run.shard.share_before(run.connections);
  plan.workload.demand = {.users = fewest_users(run), .requests = fewest_requests(run, options.rate)};
  plan_server_watch(options, plan);
  require(run.shard.share_of(run.connections) * run.in_flight <= kMostInFlight,
          fmt::format("{} is over the limit of {} for one process",
                      run.users ? "the number of users" : "--num_connections times --in_flight",
                      format_number(kMostInFlight)));

  if (!run.users) plan.config["num_connections"] = static_cast<std::int64_t>(run.connections);
  plan.config["in_flight"] = std::int64_t{run.in_flight};
  // Left to the default, it differs between the hosts of one job.
  if (run.shard.count == 1 || options.num_threads) plan.config["num_threads"] = std::int64_t{run.threads};
  plan.config["seed"] = static_cast<std::int64_t>(run.seed);
}

}  // namespace hello::load
