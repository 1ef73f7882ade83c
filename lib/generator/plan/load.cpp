// How hard and how long to load, with how many users, and on how many hosts.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "base/process.hpp"
#include "base/text.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMostConnections = 100'000'000;
/// How many arrivals one process lets be there at once, unless `--num_users` says otherwise.
constexpr std::uint64_t kUsualRoom = 10'000;

WallTime parse_start_time(std::string_view text) {
  if (const auto time = parse_rfc3339(trim(text))) return *time;
  const double seconds = to_double(trim(text)).value_or(-1);
  // A small number is more likely meant as a delay than as a time in 1970.
  if (seconds < 1e9 || seconds > 7e9) {
    throw UsageError(fmt::format("'{}' is not a time; write it like 2030-01-31T12:00:00Z, or as Unix seconds",
                                 printable(text)));
  }
  return WallTime(from_seconds(seconds));
}

Arrival parse_arrival(std::string_view text) {
  return static_cast<Arrival>(parse_choice(text, {"uniform", "poisson"}));
}

std::uint64_t parse_seed(std::string_view text) {
  const std::optional<std::uint64_t> seed = to_unsigned(trim(text));
  require(seed.has_value(), fmt::format("'{}' is not a whole number", printable(text)));
  return *seed;
}

/// Empty for `auto`.
std::optional<Duration> parse_warmup(std::string_view text) {
  return iequals(trim(text), "auto") ? std::nullopt : std::optional(parse_duration(text));
}

std::vector<Stage> parse_user_stages(std::string_view text) {
  std::vector<Stage> stages;
  for (const std::string_view item : split(text, ',')) {
    std::string_view users = item;
    const std::string_view duration = take_until(users, ':');
    require(!users.empty(),
            fmt::format("'{}' is not DURATION:USERS; write stages like 30s:100,5m:100", printable(item)));
    stages.push_back({to_seconds(parse_duration(duration)), stages.empty() ? 0 : stages.back().to,
                      static_cast<double>(count_between(0, kMostConnections)(users))});
  }
  const RateProfile profile(stages);
  require(std::isfinite(profile.time_of(0)), "there would never be a user; write stages like 30s:100,5m:100");
  require(profile.seconds() <= stats::kLongestSeconds, "the stages are too long; the limit is a year");
  return stages;
}

constexpr unsigned kShown = Option::kLoad | Option::kRecorded;
constexpr Flag<count_in<1, kMostConnections>> kNumConnections{
    {"num_connections", "Connections.", "16", Option::kLoad, 'c'}};
constexpr Flag<count_in<1, kMostInFlightOnEach>> kInFlight{
    {"in_flight", "Requests at once on each connection: pipelined, or as HTTP/2 streams.", "1", kShown}};
constexpr Flag<count_in<1, 1024>> kNumThreads{
    {"num_threads", "Event loops. Default: half the usable cores, and never more than connections.", "",
     Option::kLoad | Option::kPerHost | Option::kOfRun, 't'}};
constexpr Flag<count_in<1, 1'000'000'000'000'000>> kNumberOfRequests{
    {"number_of_requests", "End after this many requests.", "", kShown, 'n'}};
constexpr Flag<parse_positive_duration> kDuration{
    {"duration", "End after this long. Default: 10s, unless there is a count or there are stages.", "",
     Option::kLoad, 'd'}};
constexpr Flag<parse_warmup> kWarmup{{"warmup",
                                      "Load this long before measuring, or 'auto' until the rate is steady.",
                                      "0", Option::kLoad | Option::kOfRun}};
constexpr Flag<parse_rate> kRate{
    {"rate", "Requests per second in all, whatever the server does. Default: as fast as it answers.", "",
     kShown, 'R'}};
constexpr Flag<parse_stages> kStages{
    {"stages", "A changing rate. 10s:1000,30s:1000 ramps from 0 to 1000, then holds.", "", kShown}};
constexpr Flag<parse_arrival> kArrival{
    {"arrival", "Spacing at a set rate: uniform or poisson.", "uniform", Option::kLoad}};
constexpr Flag<parse_seed> kSeed{
    {"seed", "Seed for schedules, payloads and a scenario's choices.", "1", Option::kRecorded}};
constexpr Switch kFindMaxRate{{"find_max_rate",
                               "Search for the highest rate that meets --threshold, in steps of --duration, "
                               "starting from --rate or --user_rate if given.",
                               "", Option::kLoad}};
constexpr Switch kFailFast{
    {"fail_fast", "End the run as soon as it can no longer pass.", "", Option::kLoad | Option::kOfRun}};

constexpr Flag<count_in<1, kMostConnections>> kNumUsers{
    {"num_users",
     "This many users, each with its own connection, in place of --num_connections. With --user_rate, the "
     "most at once, by default 10000.",
     "", kShown}};
constexpr Flag<parse_user_stages> kUserStages{
    {"user_stages", "A changing number of users. 30s:100,5m:100 ramps from 0 to 100, then holds.", "",
     kShown}};
constexpr Flag<parse_rate> kUserRate{
    {"user_rate", "New users per second, each of which leaves after one round.", "", kShown}};

constexpr Flag<parse_own_shard> kShard{
    {"shard", "R/W: do part R, from 0, of a job of W parts. 'auto' asks MPI, Slurm or Kubernetes.", "",
     Option::kLoad | Option::kPerProcess}};
constexpr Flag<parse_start_time> kStartAt{{"start_at",
                                           "Connect, then start at this time: RFC 3339 or Unix seconds.", "",
                                           Option::kLoad | Option::kPerProcess}};

void check_combinations(const CommandLine& arguments) {
  arguments.forbid_together(kRate, {kStages}, "a constant rate is one or the other");
  arguments.forbid_together(kUserStages, {kNumUsers}, "the stages say how many there are");
  arguments.forbid_together(kUserStages, {kUserRate}, "users either stay or arrive");
  for (const Option& users : std::initializer_list<Option>{kUserStages, kUserRate, kNumUsers}) {
    arguments.forbid_together(users, {kNumConnections}, "each user has its own connection");
    if (arguments[kInFlight] > 1)
      arguments.forbid_together(users, {kInFlight}, "each user sends one request at a time");
    if (users.name != kNumUsers.name)
      arguments.forbid_together(users, {kRate, kStages}, "the users decide when to send");
  }
  require(arguments.find(kRate).value_or(1) > 0,
          "--rate must be more than zero; leave it out to send as fast as the server answers");
  require(arguments.find(kUserRate).value_or(1) > 0, "--user_rate must be more than zero");
  if (!arguments[kFindMaxRate]) return;
  arguments.forbid_together(kFindMaxRate, {kNumberOfRequests, kStages, kShard, kStartAt, kFailFast},
                            "the search makes timed runs of its own, on one host");
  arguments.forbid_together(kUserStages, {kFindMaxRate}, "search with --user_rate or --num_users");
}

void plan_pace(const CommandLine& arguments, Plan& plan) {
  LoadSettings& load = plan.load;
  load.connections = arguments.find(kNumUsers).value_or(arguments[kNumConnections]);
  if (const auto rate = arguments.find(kRate)) load.pace = RequestRate{RateProfile::constant(*rate)};
  if (const auto stages = arguments.find(kStages)) load.pace = RequestRate{RateProfile(*stages)};
  if (const auto rate = arguments.find(kUserRate)) {
    load.pace = UserRate{*rate};
    load.connections = arguments.find(kNumUsers).value_or(kUsualRoom * arguments[kShard].count);
  } else if (arguments.given(kUserStages) || arguments.given(kNumUsers)) {
    const std::vector<Stage>& stages = load.residents.emplace(arguments[kUserStages]);
    if (!stages.empty())
      load.connections = static_cast<std::uint64_t>(std::ranges::max(stages, {}, &Stage::to).to);
  }
  if (!load.has_own_users()) plan.config["num_connections"] = static_cast<std::int64_t>(load.connections);
  load.arrival = arguments[kArrival];
  if (load.is_scheduled() || plan.finds_max_rate) {
    plan.config["arrival"] = std::string(load.arrival == Arrival::kUniform ? "uniform" : "poisson");
  } else {
    require(!arguments.given(kArrival), "--arrival needs --rate, --stages or --user_rate");
  }
}

void plan_length(const CommandLine& arguments, Plan& plan) {
  RunSettings& run = plan.run;
  const std::optional<Duration> warmup = arguments[kWarmup];
  run.warm_up_until_steady = !warmup;
  run.warmup = warmup.value_or(0s);
  plan.config["warmup"] = warmup ? stats::ConfigValue(to_seconds(*warmup)) : std::string("auto");
  plan.load.count = arguments.find(kNumberOfRequests);
  run.duration = arguments.find(kDuration);
  const auto end_with = [&](const std::vector<Stage>& stages, Duration unmeasured) {
    const Duration length = from_seconds(RateProfile(stages).seconds()) - unmeasured;
    run.duration = std::min(run.duration.value_or(length), length);
  };
  if (const auto stages = arguments.find(kStages)) end_with(*stages, 0s);
  if (const auto stages = arguments.find(kUserStages)) {
    if (!warmup)
      throw contradiction("user_stages", "warmup=auto",
                          "give the length of the stages that are not to be measured");
    end_with(*stages, *warmup);
    require(run.duration > 0s,
            "--warmup covers the first of the --user_stages, so it must be shorter than they are");
  }
  if (!plan.load.count && !run.duration) run.duration = 10s;
  if (run.duration) plan.config["duration"] = to_seconds(*run.duration);
}

void plan_shard(const CommandLine& arguments, Plan& plan) {
  LoadSettings& load = plan.load;
  Shard shard = arguments[kShard];
  // A group that is too small for all shards goes to the first few.
  if (const std::uint64_t parts = std::min(load.connections, load.count.value_or(UINT64_MAX));
      !plan.name.empty() && parts < shard.count) {
    plan.is_on_other_shards = shard.rank >= parts;
    shard = {plan.is_on_other_shards ? 0 : shard.rank, static_cast<std::uint32_t>(parts)};
  }
  const auto require_enough = [&](const Option& flag, std::uint64_t total) {
    require(total >= shard.count,
            fmt::format("--{} is a total, and must be at least the {} shards", flag.name, shard.count));
  };
  require_enough(!load.has_own_users()          ? Option(kNumConnections)
                 : arguments.given(kUserStages) ? Option(kUserStages)
                                                : Option(kNumUsers),
                 load.connections);
  if (load.count) require_enough(kNumberOfRequests, *load.count);
  if (plan.run.warm_up_until_steady && shard.count > 1)
    throw contradiction("warmup=auto", "shard", "shards must warm up for the same time");
  load.shard = shard.with_connections(load.connections);
  load.is_to_be_merged = arguments.given(kShard) || arguments.given(kStartAt);
  plan.run.start_at = arguments.find(kStartAt);
  plan.client.first_address_turn = load.shard.share_before(load.connections);
}

/// Only a count, or an even and constant rate, says beforehand how much a job will ask for.
Demand demand_of(const Plan& plan, std::optional<double> constant_rate) {
  const LoadSettings& load = plan.load;
  const bool is_even = load.arrival == Arrival::kUniform;
  Demand demand{load.connections * load.in_flight, plan.run.duration ? 0 : load.count.value_or(0)};
  if (plan.run.duration && constant_rate && is_even) {
    const double due = std::min(1e18, *constant_rate * to_seconds(*plan.run.duration));
    demand.requests = std::min(load.count.value_or(UINT64_MAX), static_cast<std::uint64_t>(due));
  }
  if (const UserRate* rate = load.user_rate()) {
    const double arrivals =
        load.count || !is_even ? 1 : rate->per_second * to_seconds(plan.run.warmup + *plan.run.duration);
    demand.users = static_cast<std::uint64_t>(std::clamp(std::ceil(arrivals - 1e-6), 1.0, 1e18));
  }
  return demand;
}

}  // namespace

FlagGroup load_flags() {
  return {"Load",
          {kNumConnections, kInFlight, kNumThreads, kNumberOfRequests, kDuration, kWarmup, kRate, kStages,
           kArrival, kSeed, kFindMaxRate, kFailFast}};
}

FlagGroup user_flags() {
  return {"Users", {kNumUsers, kUserStages, kUserRate}};
}

FlagGroup shard_flags() {
  return {"Many hosts", {kShard, kStartAt}};
}

void plan_timetable(const CommandLine& arguments, const Option& file, Plan& plan) {
  arguments.forbid_together(file, {kRate, kStages, kUserRate, kUserStages, kArrival, kFindMaxRate},
                            "the file says when each request is due");
  const RateProfile profile(plan.workload->traits.timetable);
  plan.load.pace = RequestRate{profile};
  plan.run.duration =
      std::min(arguments.find(kDuration).value_or(Duration::max()), from_seconds(profile.seconds()));
  plan.config["duration"] = to_seconds(*plan.run.duration);
}

Demand plan_load(const CommandLine& arguments, Plan& plan) {
  check_combinations(arguments);
  LoadSettings& load = plan.load;
  plan.finds_max_rate = arguments[kFindMaxRate];
  plan.fails_fast = arguments[kFailFast];
  load.seed = arguments[kSeed];
  load.in_flight = static_cast<std::uint32_t>(arguments[kInFlight]);
  if (load.in_flight > 1 && !plan.client.keep_alive)
    throw contradiction("in_flight", "nokeep_alive", "a connection would carry one request");
  plan_pace(arguments, plan);
  plan_length(arguments, plan);
  plan_shard(arguments, plan);
  require(load.own_connections() * load.in_flight <= kMostInFlight,
          fmt::format("{} is over the limit of {} for one process",
                      load.has_own_users() ? "the number of users" : "--num_connections times --in_flight",
                      format_number(kMostInFlight)));
  const std::uint64_t threads = arguments.find(kNumThreads).value_or(std::max(1U, usable_cores() / 2));
  plan.run.threads = static_cast<std::uint32_t>(std::min(threads, load.connections));
  // Left to the default, it differs between the hosts of one job.
  if (arguments[kShard].count == 1 || arguments.given(kNumThreads))
    plan.config["num_threads"] = std::int64_t{plan.run.threads};
  return demand_of(plan, arguments.find(kRate));
}

}  // namespace hello::load
