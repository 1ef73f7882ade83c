#include <fmt/format.h>

#include <deque>
#include <filesystem>

#include "base/process.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "generator/live_comparison.hpp"
#include "report/comparison.hpp"
#include "standard_output.hpp"
#include "study/rival_servers.hpp"

namespace hello::performance {
namespace {

using Pids = std::array<pid_t, 2>;
using Sides = std::array<CommandLine, 2>;

stats::RegressionLimits parse_regression_limits(std::string_view text) {
  return stats::RegressionLimits(text);
}

Pids parse_pids(std::string_view text) {
  const std::vector<std::string_view> pids = split(text, ',');
  require(pids.size() == 2, "give the processes of both servers, like 4100,4200");
  return {static_cast<pid_t>(count_between(1, INT32_MAX)(pids[0])),
          static_cast<pid_t>(count_between(1, INT32_MAX)(pids[1]))};
}

constexpr Flag<parse_regression_limits> kMaxRegression{
    {"max_regression",
     "How much worse the main figures may be, and any others: 5%,p99:20%,checkout:p95:10%. Default for "
     "servers: 5%.",
     "", Option::kOfRun}};
constexpr TextFlag kRival{{"server",
                           "NAME=COMMAND: start a server, with {address}, {port}, {cert} and {key}. Give the "
                           "old one, then the new.",
                           "", Option::kRepeatable | Option::kCommand | Option::kOfRun}};
constexpr Flag<parse_pids> kServerPids{
    {"server_pid", "OLD,NEW: compare the CPU time of these local processes for each request too.", "",
     Option::kOfRun}};
constexpr Flag<parse_positive_duration> kLongest{
    {"duration", "The most that comparing two servers may take. It ends sooner once it is sure.", "60s",
     Option::kOfRun, 'd'}};

bool is_url(std::string_view word) {
  return word.find("://") != std::string_view::npos;
}

stats::Comparison compare_results(const CommandLine& command_line, const report::Outputs& outputs) {
  const std::vector<std::string>& paths = command_line.operands();
  require(paths.size() == 2, "give two URLs, two results or two studies' folders: OLD NEW");
  for (const CommandLine::Setting& setting : command_line.settings()) {
    require(setting.name == kMaxRegression.name || outputs.contains(setting.name) ||
                setting.name == kTitle.name || setting.name == "minloglevel",
            fmt::format("--{} is for comparing two servers, whose URLs start with http:// or https://",
                        setting.name));
  }
  for (const auto& [format, file] : outputs) {
    for (const std::string& path : paths) {
      std::error_code ignored;
      require(!std::filesystem::equivalent(path, file, ignored),
              fmt::format("--{}: '{}' is one of the results; give the output another name", format,
                          printable(path)));
    }
  }
  std::vector<stats::Result> before = read_all_results(paths[0]);
  return compare_saved(report::pair_up(std::move(before), read_all_results(paths[1])),
                       command_line[kMaxRegression]);
}

/// The flags of the run that both servers get.
CommandLine load_for_both(const CommandLine& command_line) {
  for (const CommandLine::Setting& setting : command_line.settings()) {
    require(!is_among({{"url", "target_host", "target_port", "unix_socket", "connect_to"}}, setting.name),
            fmt::format("--{} would send both sides to one server; give the two URLs, or --server twice",
                        setting.name));
    require(!is_among({{"number_of_requests", "find_max_rate", "fail_fast", "server_metrics"}}, setting.name),
            fmt::format("--{} does not go with a comparison, which ends by itself once it is sure",
                        setting.name));
  }
  const CommandLine load =
      command_line.without(kRival.name).without(kServerPids.name).without(kMaxRegression.name);
  const bool has_stages = command_line.given("stages") || command_line.given("user_stages");
  return command_line.given(kLongest) || has_stages
             ? load
             : load.with(kLongest.name, std::string(kLongest.fallback));
}

Sides sides_at_urls(const CommandLine& load) {
  const std::vector<std::string>& words = load.operands();
  require(words.size() >= 2 && is_url(words[0]) && is_url(words[1]),
          "give the URLs of both servers: OLD_URL NEW_URL");
  const auto aimed_at = [&](const std::string& url) {
    std::vector<std::string> own(words.begin() + 1, words.end());
    own.front() = url;
    return load.with_operands(std::move(own));
  };
  return {aimed_at(words[0]), aimed_at(words[1])};
}

stats::Comparison compare_servers(const CommandLine& command_line) {
  const TimePoint began = Clock::now();
  const CommandLine load = load_for_both(command_line);
  command_line.forbid_together(kRival, {kServerPids}, "the servers that it starts are watched anyway");
  std::optional<Pids> pids = command_line.find(kServerPids);
  if (pids) {
    for (const pid_t pid : *pids)
      require(process_tree_usage(pid).has_value(), fmt::format("--server_pid: there is no process {}", pid));
  }
  std::optional<study::RivalServers> rivals;
  if (command_line.given(kRival)) rivals.emplace(command_line.values(kRival), load);

  const auto limits = command_line.find(kMaxRegression).value_or(stats::RegressionLimits("5%"));
  const auto prepare = [&](const CommandLine& side) {
    return load::PreparedPlan(load::with_limited_steps(load::make_plan(side), limits));
  };
  const int stop_descriptor = catch_stop_signals();
  std::optional<load::LiveComparison> comparison;
  for (bool goes_on = true; goes_on && stop_signal() == 0;) {
    if (rivals && !rivals->restart()) break;
    const Sides sides = rivals ? Sides{rivals->aim(0), rivals->aim(1)} : sides_at_urls(load);
    if (rivals) pids = rivals->pids();
    const load::LiveComparison::Plans plans{prepare(sides[0]), prepare(sides[1])};
    if (!comparison) comparison.emplace(plans[0].plan(), limits, rivals.has_value(), began);
    goes_on = comparison->run(plans, pids, stop_descriptor);
  }
  if (comparison) return comparison->conclude(/*was_interrupted=*/stop_signal() != 0);
  return {.outcome = stats::Comparison::Outcome::kInconclusive,
          .summary = {"INCONCLUSIVE: it was interrupted"}};
}

int run_compare(const CommandLine& command_line) {
  const report::Outputs outputs = read_outputs(command_line);
  const bool is_live = command_line.given(kRival) || std::ranges::any_of(command_line.operands(), is_url);
  std::optional<StandardOutputDiversion> script_output;
  if (is_live && report::takes_standard_output(outputs)) script_output.emplace(STDERR_FILENO);
  stats::Comparison comparison;
  bool has_started = true;
  try {
    comparison = is_live ? compare_servers(command_line) : compare_results(command_line, outputs);
  } catch (const StartError& error) {
    // The reports of an earlier comparison must not stand for this one.
    has_started = false;
    comparison = {.outcome = stats::Comparison::Outcome::kFailed,
                  .summary = {std::string("FAILED: it could not start: ") + error.what()}};
  }
  script_output.reset();
  comparison.title = command_line[kTitle];
  report::write_outputs(outputs, comparison);
  if (stop_signal() != 0) return 128 + stop_signal();
  if (!has_started) return 3;
  using enum stats::Comparison::Outcome;
  return comparison.outcome == kFailed ? 1 : comparison.outcome == kInconclusive ? 4 : 0;
}

}  // namespace

Command compare_command() {
  CommandSpec spec = load::run_spec();
  spec.remove(Option::kPerProcess);
  FlagGroup own{"Comparing", {kMaxRegression, kLongest, kRival, kServerPids}};
  FlagGroup outputs = output_flag_group();
  std::erase_if(outputs.flags, [](const Option& flag) {
    return flag.is(Option::kPerProcess) && flag.name != kTitle.name &&
           !report::can_hold_comparison(flag.name);
  });
  for (FlagGroup& group : spec.groups) {
    group.title.clear();
    std::erase_if(group.flags, [&](const Option& flag) {
      return std::ranges::count(own.flags, flag.name, &Option::name) > 0;
    });
  }
  spec.groups.insert(spec.groups.begin(), {own, outputs});
  spec.program = "performance compare";
  spec.usage = R"(
Usage: performance compare [flags] OLD_URL NEW_URL
       performance compare [flags] --server=old=COMMAND --server=new=COMMAND [PATH]
       performance compare [flags] OLD NEW

Gives two servers the same work in short turns, and says whether the new one is worse. It takes a run's flags
for that work. It also compares two saved results, or two studies' folders.

Exit status: 0 PASSED, 1 FAILED, 4 INCONCLUSIVE; 2 bad usage or input, 3 could not start.)";
  spec.examples = R"(
  performance compare http://localhost:8081/items http://localhost:8082/items --max_regression=5%
  performance compare old.json new.json --max_regression=5%,p99:20%)";
  return {spec, run_compare};
}

}  // namespace hello::performance
