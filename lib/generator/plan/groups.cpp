// Several kinds of user in one run.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/text.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kMostGroups = 100;

std::string parse_group_name(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_' || c == '-';
  };
  require(text.size() <= 60 && std::ranges::all_of(text, is_plain),
          fmt::format("'{}' cannot name a group; use up to 60 letters, digits, _ and -", printable(text)));
  require(text != "server", "in a study, 'server' names the server; choose another name");
  return std::string(text);
}

constexpr Flag<parse_group_name> kGroup{
    {"group", "Begin a kind of user. The flags after it are its own, and those before the first are for all.",
     "", Option::kBeginsGroup}};
constexpr Flag<parse_duration> kStartAfter{
    {"start_after", "Start this group so long after the others.", "", Option::kLoad | Option::kRecorded}};

std::optional<Duration> duration_in(const CommandLine& arguments) {
  const std::vector<std::string> given = arguments.values("duration");
  return given.empty() ? std::nullopt : std::optional(parse_duration(given.back()));
}

/// Whether the group's own flags say when it ends. Otherwise it ends with the run.
bool has_own_end(const CommandLine& arguments, const std::string& name) {
  const CommandLine own = arguments.without("duration").of_group(name);
  if (own.given("duration")) return true;
  return !arguments.given("duration") && (own.given("replay") || own.given("stages") ||
                                          own.given("user_stages") || own.given("number_of_requests"));
}

Plan plan_group(const CommandLine& arguments, const WorkloadTable& table, const std::string& name,
                std::optional<Duration> end) {
  try {
    CommandLine own = arguments_of_group(arguments, name);
    const Duration delay = own[kStartAfter];
    if (end) {
      require(delay < *end,
              fmt::format("--start_after is not before the run's end, at {}; give a longer --duration",
                          format_duration(*end)));
      own = own.with("duration", fmt::format("{:.9f}s", to_seconds(*end - delay)));
    }
    Plan plan = plan_part(own, table, nullptr, name);
    plan.load.group = name;
    plan.load.start_after = delay;
    plan.load.duration = plan.run.duration;
    return plan;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("in the group {}: {}", name, error.what()));
  }
}

std::vector<Plan> plan_each(const CommandLine& arguments, const WorkloadTable& table) {
  const std::vector<std::string>& names = arguments.groups();
  std::vector<Plan> groups(names.size());
  std::optional<Duration> last_end;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!has_own_end(arguments, names[i])) continue;
    const LoadSettings& load = (groups[i] = plan_group(arguments, table, names[i], std::nullopt)).load;
    if (load.duration) last_end = std::max(last_end, std::optional(load.start_after + *load.duration));
  }
  const Duration end = duration_in(arguments).value_or(last_end.value_or(std::chrono::seconds(10)));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!groups[i].workload) groups[i] = plan_group(arguments, table, names[i], end);
  }
  return groups;
}

/// Every step of a search lasts as long as the group that it changes, and so do the others.
void plan_group_search(Plan& plan) {
  const auto searched = std::ranges::find_if(plan.groups, &Plan::finds_max_rate);
  if (searched == plan.groups.end()) return;
  require(std::ranges::count_if(plan.groups, &Plan::finds_max_rate) == 1,
          "--find_max_rate changes one group; write it after the --group whose rate is to be found");
  plan.finds_max_rate = true;
  plan.searched_group = static_cast<std::size_t>(searched - plan.groups.begin());
  plan.run.duration = searched->run.duration;
  for (Plan& group : plan.groups) {
    require(group.load.start_after == Duration() && !group.load.count,
            "--find_max_rate needs steady load beside it, so no group may have --start_after or "
            "--number_of_requests");
    group.load.duration.reset();
  }
  plan.load = searched->load;
  searched->config["searched"] = true;
  if (searched->config.contains("user_rate")) plan.config["user_rate"] = searched->config.at("user_rate");
}

void plan_run_of_groups(const CommandLine& arguments, Plan& plan) {
  const Plan& first = plan.groups.front();
  plan.run = first.run;
  plan.load.shard = arguments.given("shard") ? parse_own_shard(arguments.values("shard").back()) : Shard();
  plan.load.is_to_be_merged = first.load.is_to_be_merged;
  plan.fails_fast = first.fails_fast;
  std::vector<std::string> urls;
  for (const Plan& group : plan.groups) {
    plan.run.threads = std::max(plan.run.threads, group.run.threads);
    plan.run.duration =
        plan.run.duration && group.run.duration
            ? std::optional(std::max(*plan.run.duration, group.load.start_after + *group.run.duration))
            : std::nullopt;
    plan.may_print = plan.may_print || group.may_print;
    if (const std::string url = stats::config_text(group.config, "url"); std::ranges::count(urls, url) == 0)
      urls.push_back(url);
  }
  plan.config = {{"url", fmt::format("{}", fmt::join(urls, " and "))},
                 {"workload", std::string("groups")},
                 {"group", arguments.groups()},
                 {"warmup", first.config.at("warmup")}};
  if (plan.run.duration) plan.config["duration"] = to_seconds(*plan.run.duration);
  if (first.config.contains("num_threads")) plan.config["num_threads"] = std::int64_t{plan.run.threads};
}

}  // namespace

FlagGroup group_flags() {
  return {"Groups", {kGroup, kStartAfter}};
}

CommandLine arguments_of_group(const CommandLine& arguments, const std::string& name) {
  // With one seed, two groups at the same rate would arrive in step.
  const std::vector<std::string> seeds = arguments.values("seed");
  const auto position =
      static_cast<std::uint64_t>(std::ranges::find(arguments.groups(), name) - arguments.groups().begin());
  const std::uint64_t seed = (seeds.empty() ? 1 : *to_unsigned(trim(seeds.back()))) + position;
  CommandLine own = arguments.without(kThreshold.name).with("seed", std::to_string(seed)).of_group(name);
  const std::vector<std::string>& words = arguments.operands();
  if (!own.given(kUrl) || arguments.given(kUrl) || words.empty()) return own;
  return own.with_operands({words.begin() + 1, words.end()});
}

Plan plan_groups(const CommandLine& arguments, const WorkloadTable& table) {
  require(arguments.groups().size() <= kMostGroups, "--group: a run may have at most 100 groups");
  Plan plan;
  plan.groups = plan_each(arguments, table);
  plan_run_of_groups(arguments, plan);
  if (arguments.given(kThreshold)) {
    plan.config["threshold"] = threshold_text(arguments);
    plan.thresholds = stats::parse_thresholds(threshold_text(arguments));
    check_thresholds(plan);
  }
  for (const stats::Threshold& threshold : plan.thresholds) {
    for (Plan& group : plan.groups) group.load.limited_steps.push_back(threshold.step);
  }
  plan_group_search(plan);
  std::erase_if(plan.groups, [](const Plan& group) { return group.is_on_other_shards; });
  require(!plan.groups.empty(), "--shard: there are more shards than any group has connections or users");
  return plan;
}

}  // namespace hello::load
