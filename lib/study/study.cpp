#include "study/study.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "cli/input_digest.hpp"
#include "report/wording.hpp"
#include "study/folder.hpp"
#include "study/one_run.hpp"
#include "study/programs.hpp"
#include "study/shell.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

/// An edited scenario or body makes a different study though the command reads the same, and so does a
/// changed secret in a URL, a body or a server's command.
std::string digest_of_inputs(const Study& study) {
  InputDigest digest;
  for (const std::string& content : study.content_digests) digest.add("run", content);
  for (const std::string& hidden : std::set(study.hidden_digests.begin(), study.hidden_digests.end()))
    digest.add_hidden(hidden);
  for (const ServerCommand& server : study.servers) digest.add("server", server.command);
  return digest.content().value_or("") + "-" + digest.hidden().value_or("");
}

Manifest manifest_of(const Study& study, const std::vector<PlannedRun>& runs) {
  Manifest manifest{command_text(study), digest_of_inputs(study), describe_machine(),
                    report::date_text(std::chrono::system_clock::now())};
  for (const PlannedRun& run : runs) manifest.runs.push_back({run.place.varied, run.place.repeat});
  return manifest;
}

/// Returns hello's path if a run needs it.
std::string check_requirements(const std::vector<PlannedRun>& runs) {
  std::string hello;
  std::set<std::vector<std::string>> checked;
  for (const PlannedRun& run : runs) {
    if (run.has_own_target || run.server) continue;
    if (hello.empty()) hello = find_hello();
    for (const Flag& flag : run.hello_flags) {
      if (checked.insert({flag.name, flag.value}).second) check_hello_flags(hello, {flag});
    }
  }
  const auto shaped = std::ranges::find_if(runs, [](const PlannedRun& run) { return run.link.has_value(); });
  if (shaped != runs.end()) ShapedLink(*shaped->link).sample();
  return hello;
}

/// The programs are inputs too: a study that resumed after a new build would mix two servers' figures.
std::vector<std::string> files_read_by(const PlannedRun& run, const RunContext& context) {
  std::vector<std::string> files{context.performance};
  if (!run.has_own_target && !run.server) files.push_back(context.hello);
  // Any file that is added to these would be read.
  for (const char* flag : {"stubs", "yang_dir"}) {
    if (const auto folder = value_of(run.hello_flags, flag)) files.push_back(*folder);
  }
  std::ifstream log(context.files_read_log);
  for (std::string path; std::getline(log, path, '\0');) {
    if (!path.starts_with(context.scratch + "/")) files.push_back(path);
  }
  return files;
}

std::string time_left_text(Duration spent, std::size_t ended, std::size_t left) {
  if (ended == 0) return {};
  const double seconds = to_seconds(spent) / static_cast<double>(ended) * static_cast<double>(left);
  return seconds < 90 ? fmt::format(" (about {:.0f} s left)", std::max(seconds, 1.0))
                      : fmt::format(" (about {:.0f} min left)", seconds / 60);
}

std::string outcome_text(const report::SweepRun& run) {
  if (run.status == report::SweepRun::Status::kFailed) return "FAILED: " + run.failure;
  const auto rate = run.figures.find("request_rate");
  return fmt::format("{} requests/s, bottleneck: {}",
                     rate == run.figures.end() ? "n/a" : stats::format_figure(rate->second),
                     run.bottleneck.empty() ? "unknown" : report::bottleneck_text(run.bottleneck));
}

}  // namespace

Outcome run_study(const Study& study, const std::string& folder_path,
                  const std::function<void(const std::string&)>& tell) {
  const std::vector<PlannedRun> runs = plan_runs(study);
  const Interruption interruption;
  const std::string hello = check_requirements(runs);
  const Manifest manifest = manifest_of(study, runs);
  Folder folder = for_flag("out", [&] { return Folder(folder_path, manifest); });
  const std::string scratch = std::filesystem::absolute(folder.scratch());
  const RunContext context{own_program(), hello, scratch, scratch + "/files_read", make_certificate(scratch),
                           interruption};

  std::vector<std::size_t> waiting;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!folder.is_done(i)) waiting.push_back(i);
  }
  if (waiting.size() < runs.size())
    tell(fmt::format("Resuming: {} of {} runs are done", runs.size() - waiting.size(), runs.size()));
  const TimePoint start = Clock::now();
  TimePoint next_reports = start;
  Outcome outcome;
  for (std::size_t ended = 0; ended < waiting.size() && outcome.signal == 0; ++ended) {
    const std::size_t i = waiting[ended];
    tell(fmt::format("[{}/{}] {}{}", i + 1, runs.size(), printable(folder.sweep().runs[i].label()),
                     time_left_text(Clock::now() - start, ended, waiting.size() - ended)));
    try {
      std::filesystem::remove(context.files_read_log);
      const WallTime began = std::chrono::system_clock::now();
      const stats::Result result = perform(runs[i], context);
      folder.save_result(i, result, files_read_by(runs[i], context), began);
    } catch (const StartError& error) {
      folder.save_failure(i, error.what());
    } catch (const UsageError& error) {
      outcome.bad_usage = true;
      folder.save_failure(i, error.what());
    } catch (const Interrupted& interrupted) {
      outcome.signal = interrupted.signal;
      continue;
    }
    tell("    " + printable(outcome_text(folder.sweep().runs[i]), 1000));
    // Redrawing after every one of many short runs would take longer than they do.
    if (Clock::now() >= next_reports) {
      folder.save_reports();
      next_reports = Clock::now() + 5s;
    }
  }
  folder.save_reports();
  outcome.sweep = folder.sweep();
  return outcome;
}

}  // namespace hello::study
