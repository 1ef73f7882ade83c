// Users that come and go, and what their clients do besides sending.

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "engine/origins.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// How many arrivals one process lets be there at once, unless `--num_users` says otherwise.
constexpr std::uint64_t kUsualRoom = 10'000;

void check_combination(const Options& options, std::string_view flag) {
  forbid_together(options.num_connections.has_value(), flag, "num_connections",
                  "each user has its own connection");
  forbid_together(options.in_flight > 1, flag, "in_flight", "each user sends one request at a time");
  if (flag == "num_users") return;
  forbid_together(options.rate.has_value(), flag, "rate", "the users decide when to send");
  forbid_together(options.stages.has_value(), flag, "stages", "the users decide when to send");
}

void plan_user_stages(const Options& options, Plan& plan) {
  forbid_together(options.num_users.has_value(), "user_stages", "num_users",
                  "the stages say how many there are");
  forbid_together(options.user_rate.has_value(), "user_stages", "user_rate", "users either stay or arrive");
  forbid_together(plan.finds_max_rate, "user_stages", "find_max_rate",
                  "search with --user_rate or --num_users");
  forbid_together(options.warm_up_until_steady, "user_stages", "warmup=auto",
                  "give the length of the stages that are not to be measured");
  RunSettings& run = plan.run;
  run.users->stages = for_flag("user_stages", [&] { return parse_user_stages(*options.user_stages); });
  run.connections = static_cast<std::uint64_t>(std::ranges::max(run.users->stages, {}, &Stage::to).to);
  const Duration measured = from_seconds(RateProfile(run.users->stages).seconds()) - options.warmup;
  require(measured > 0s,
          "--warmup covers the first of the --user_stages, so it must be shorter than they are");
  run.duration = std::min(options.duration.value_or(measured), measured);
  plan.config["user_stages"] = printable(*options.user_stages, 2000);
}

}  // namespace

std::vector<Stage> parse_user_stages(std::string_view text) {
  std::vector<Stage> stages;
  for (const std::string_view item : split(text, ',')) {
    std::string_view users = item;
    const std::string_view duration = take_until(users, ':');
    require(!users.empty(),
            fmt::format("'{}' is not DURATION:USERS; write stages like 30s:100,5m:100", printable(item)));
    stages.push_back({to_seconds(parse_duration(duration)), stages.empty() ? 0 : stages.back().to,
                      static_cast<double>(count_between(0, kUserBounds.most)(users))});
  }
  const RateProfile profile(stages);
  require(std::isfinite(profile.time_of(0)), "there would never be a user; write stages like 30s:100,5m:100");
  require(profile.seconds() <= stats::kLongestSeconds, "the stages are too long; the limit is a year");
  return stages;
}

void plan_users(const Options& options, Plan& plan) {
  if (!options.num_users && !options.user_stages && !options.user_rate) return;
  check_combination(options, options.user_stages ? "user_stages"
                             : options.user_rate ? "user_rate"
                                                 : "num_users");
  RunSettings& run = plan.run;
  run.users.emplace();
  if (options.user_stages) return plan_user_stages(options, plan);
  run.connections = kUsualRoom * options.shard.value_or(Shard()).count;
  if (options.num_users) {
    run.connections = within(kUserBounds, "num_users", *options.num_users);
    plan.config["num_users"] = static_cast<std::int64_t>(run.connections);
  }
  if (!options.user_rate) return;
  require(*options.user_rate > 0 && std::isfinite(*options.user_rate), "--user_rate must be more than zero");
  run.users->arrival_rate = options.user_rate;
  plan.config["user_rate"] = *options.user_rate;
}

std::uint64_t fewest_users(const RunSettings& run) {
  if (!run.has_arrivals()) return run.connections * run.in_flight;
  if (run.count || run.arrival != Arrival::kUniform) return 1;
  const double arrivals = *run.users->arrival_rate * to_seconds(run.warmup + *run.duration);
  return static_cast<std::uint64_t>(std::clamp(std::ceil(arrivals - 1e-6), 1.0, 1e18));
}

void plan_browser(const Options& options, Plan& plan) {
  plan.run.browser = {options.cookies, options.follow_redirects, options.compressed};
  if (options.cookies) plan.config["cookies"] = true;
  if (options.follow_redirects) plan.config["follow_redirects"] = true;
  if (options.compressed) plan.config["compressed"] = true;

  Origins origins(plan.client.url, plan.workload.headers.find("Host").value_or(""));
  std::vector<std::string> allowed;
  for (const std::string& text : options.allowed_origins) {
    for_flag("allow_origin", [&] {
      const http::Url url = http::parse_url(text);
      require(text.find("://") != std::string::npos && url.target == "/" && url.credentials.empty() &&
                  url.host.find('*') == std::string::npos,
              "give a scheme, one host and perhaps a port, like https://login.example.com:8443");
      origins.add(url);
      allowed.push_back(origin_text(url));
    });
  }
  if (!allowed.empty()) plan.config["allow_origin"] = allowed;
  plan.run.origins = plan.workload.origins = std::move(origins);
}

}  // namespace hello::load
