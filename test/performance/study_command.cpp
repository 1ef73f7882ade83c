#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "generator/plan.hpp"
#include "study/study.hpp"

namespace hello::performance {
namespace {

using Names = std::vector<std::string_view>;

Duration parse_queue(std::string_view text) {
  refuse_bare_time(text, 1);
  return parse_positive_duration(text);
}

constexpr TextFlag kVary{{"vary",
                          "FLAG=V1,V2: a flag of the run or the link, GROUP.FLAG, or server.FLAG for the "
                          "hello that the study starts. "
                          "\\, is a comma. Several give the full grid.",
                          "", Option::kRepeatable}};
constexpr Flag<count_in<1, study::kMostRuns>> kRepeat{
    {"repeat", "Go through the grid this many times, and report the median and the spread.", "1",
     Option::kOfRun}};
constexpr TextFlag kServer{
    {"server", "NAME=COMMAND: a server to start instead of hello, with {address}, {port}, {cert} and {key}.",
     "", Option::kRepeatable | Option::kCommand | Option::kOfRun}};
constexpr TextFlag kOut{{"out", "The study's folder. The same command resumes an unfinished study in it.",
                         "results", Option::kOfRun}};
constexpr TextFlag kBandwidth{{"bandwidth",
                               "Put a link of this rate, like 10mbit, between the generator and the server.",
                               "", Option::kOfRun}};
constexpr TextFlag kLinkBurst{
    {"link_burst", "How much the link lets through at once.", "32kbit", Option::kOfRun}};
constexpr Flag<parse_queue> kLinkQueue{{"link_queue",
                                        "The longest that a packet waits for the link before it is dropped.",
                                        "50ms", Option::kOfRun}};

FlagGroup link_flags() {
  return {"Shaped link", {kBandwidth, kLinkBurst, kLinkQueue}};
}

/// The flags that all the runs of a study can have, and that it can vary.
CommandSpec spec_of_each_run() {
  CommandSpec spec = run_command().spec;
  spec.remove(Option::kPerProcess);
  return spec;
}

study::Variation read_variation(const std::string& text, const Names& variable_flags,
                                const CommandLine& command_line) {
  study::Variation variation = study::parse_variation(text);
  if (const std::size_t dot = variation.name.find('.');
      dot != std::string::npos && !variation.name.starts_with("server.")) {
    const std::string group = variation.name.substr(0, dot);
    require(std::ranges::count(command_line.groups(), group) > 0,
            fmt::format("there is no --group={}", printable(group)));
    read_variation(variation.name.substr(dot + 1) + "=1", variable_flags,
                   CommandLine(spec_of_each_run(), {}));
    return variation;
  }
  const auto has_own = [&](const std::string& group) {
    return command_line.without(variation.name).of_group(group).given(variation.name);
  };
  require(command_line.groups().empty() || !std::ranges::all_of(command_line.groups(), has_own),
          fmt::format("every group has its own --{0}; vary one of them, as in GROUP.{0}",
                      printable(variation.name)));
  if (variation.name.starts_with("server.") || is_among(variable_flags, variation.name)) return variation;
  const std::string_view meant = closest_match(variation.name, variable_flags);
  throw UsageError(fmt::format(
      "'{}' is not a flag of a run; {}", printable(variation.name),
      meant.empty() ? "for one of hello's, write server.FLAG" : fmt::format("did you mean {}?", meant)));
}

study::Study read_study(const CommandLine& command_line) {
  Names variable_flags;
  for (const std::vector<Option>& flags : {spec_of_each_run().flags(), link_flags().flags})
    std::ranges::transform(flags, std::back_inserter(variable_flags), &Option::name);
  study::Study study{.repeats = static_cast<std::uint32_t>(command_line[kRepeat])};
  for (const std::string& group : command_line.groups()) study.flags.push_back({"group", group});
  for (const CommandLine::Setting& setting : command_line.settings()) {
    const std::string prefix = setting.group.empty() ? "" : setting.group + ".";
    if (setting.name == "vary") {
      // Inside a group it varies that group's flag, unless it says whose.
      const bool has_owner = setting.value.find('.') < setting.value.find('=');
      const std::string text = (has_owner ? "" : prefix) + setting.value;
      study.variations.push_back(
          for_flag("vary", [&] { return read_variation(text, variable_flags, command_line); }));
    } else if (setting.name == "server") {
      study.servers.push_back(for_flag("server", [&] { return study::parse_server_command(setting.value); }));
    } else if (is_among(variable_flags, setting.name)) {
      study.flags.push_back({prefix + setting.name, setting.value});
    }
  }
  // A varied value takes the place of one that cannot be given twice.
  for (const Option& option : spec_of_each_run().flags()) {
    for (const study::Variation& variation : study.variations) {
      if (option.is(Option::kOnce) && variation.name.substr(variation.name.find('.') + 1) == option.name)
        std::erase_if(study.flags, [&](const study::Flag& flag) { return flag.name == variation.name; });
    }
  }
  const std::vector<std::string>& operands = command_line.operands();
  const std::size_t urls = command_line.given("url") ? 0 : 1;
  // A script takes the words after the URL.
  if (!command_line.given("script")) command_line.forbid_operands(urls);
  for (std::size_t i = urls; i < operands.size(); ++i)
    study.flags.push_back({"script_argument", operands[i]});
  if (urls == 1 && !operands.empty()) {
    const std::string& url = operands.front();
    if (url.find_first_of(":/") == std::string::npos) {
      throw UsageError(
          fmt::format("unexpected argument '{}': a URL starts with http:// or https://, and a study's file "
                      "goes in --flagfile",
                      printable(url)));
    }
    study.flags.push_back({"url", url});
  }
  return study;
}

/// Reads each run's flags as its own process will, so that a mistake in the last run shows before the first.
/// Notes in `study` the digests of what the runs send.
void check_runs(study::Study& study) {
  const CommandSpec spec = spec_of_each_run();
  for (const study::PlannedRun& run : study::plan_runs(study)) {
    if (run.place.repeat > 1) break;
    study::Flags flags = run.flags;
    if (!run.has_own_target) flags.push_back({"tls", run.tls ? "true" : "false"});
    if (!run.path.empty()) flags.push_back({"url", "localhost" + run.path});
    const auto read = [&] { return load::make_plan(CommandLine(spec, study::as_arguments(flags))); };
    load::Plan plan = read();
    // A token may expire during a study, so a new one in these flags must not keep it from resuming.
    const auto may_be_renewed = [](const study::Flag& flag) {
      const std::string name = flag.name.substr(flag.name.find('.') + 1);
      return name == "user" || name == "header";
    };
    if (std::erase_if(flags, may_be_renewed) > 0) plan = read();
    study.content_digests.emplace_back();
    study.hidden_digests.emplace_back();
    for (const load::Plan& part : plan.parts()) {
      study.content_digests.back() += stats::config_text(part.config, "content_digest");
      study.hidden_digests.back() += stats::config_text(part.config, "hidden_digest");
    }
  }
}

int run_sweep(const CommandLine& command_line) {
  study::Study study = read_study(command_line);
  check_runs(study);
  const auto tell = [](const std::string& line) { write_all(STDERR_FILENO, line + "\n"); };
  const study::Outcome outcome = study::run_study(study, command_line[kOut], tell);
  tell(fmt::format("The page is {}/report.html\n", printable(command_line[kOut])));
  report::write_outputs({}, outcome.sweep);
  if (outcome.signal != 0) return 128 + outcome.signal;
  if (outcome.bad_usage) return 2;
  if (std::ranges::all_of(outcome.sweep.runs, &std::string::empty, &report::SweepRun::file)) return 3;
  return outcome.sweep.passed() ? 0 : 1;
}

}  // namespace

Command study_command() {
  CommandSpec spec = spec_of_each_run();
  spec.program = "performance study";
  spec.usage = R"(
Usage: performance study [flags] [URL]

Makes a run for each combination of values, and draws the results. Without a URL it starts a fresh hello, or
each --server, for every run; a bare path such as /bytes/100 is then a path on that server.

Exit status: 0 every run passed, 1 not so, 2 bad usage, 3 no run could start.)";
  spec.groups.insert(spec.groups.begin(), {{"Study", {kVary, kRepeat, kServer, kOut}}, link_flags()});
  spec.examples = R"(
  performance study --vary=num_connections=1,10,100 --vary=server.echo_request_lag=0,10 -d3s
  performance study --workload=publish --tls --vary=bandwidth=1mbit,10mbit --vary=encoding=json,cbor
  performance study --flagfile=payloads.flags --out=payloads)";
  return {spec, run_sweep};
}

}  // namespace hello::performance
