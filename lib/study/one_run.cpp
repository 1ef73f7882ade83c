#include "study/one_run.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "cli/handover.hpp"
#include "cli/secrets.hpp"
#include "cli/standard_input.hpp"
#include "results/result_files.hpp"

namespace hello::study {
namespace {

Command generator_command(const PlannedRun& run, const RunContext& context, const Flags& more) {
  Flags flags = run.flags;
  flags.insert(flags.end(), more.begin(), more.end());
  if (value_of(flags, "body_file") == "-") {
    // A child has no standard input. The study read its own when it checked the runs.
    const std::string copy = context.scratch + "/body";
    write_file(copy, standard_input(SIZE_MAX));
    flags.push_back({"body_file", copy});
  }
  // A slow link takes seconds to get over the handshakes, and a fast one needs no such wait.
  if (run.link && !value_of(flags, "warmup")) flags.push_back({"warmup", "auto"});
  // If the run ends early, the last lines of its log must be the reason and not its progress.
  flags.push_back({"minloglevel", "1"});
  return {{context.performance}, hand_over(as_arguments(flags), context.files_read_log)};
}

/// Adds the settings that the child could not know, and blanks the port that the study chose, so
/// that the same run in two studies has the same settings.
void complete_config(stats::Config& config, const PlannedRun& run) {
  for (const auto& [name, value] : run.hello_flags) config["server." + name] = shown_value(name, value);
  if (run.server) config["server"] = run.server->name;
  if (run.link) {
    config["bandwidth"] = static_cast<std::int64_t>(run.link->bits_per_second);
    config["link_burst"] = static_cast<std::int64_t>(run.link->burst_bits);
    config["link_queue"] = to_seconds(run.link->queue);
  }
  if (run.has_own_target) return;
  std::string url = stats::config_text(config, "url");
  if (const std::size_t colon = url.find(':', url.find("//")); colon != std::string::npos) {
    config["url"] = url.replace(colon + 1, url.find('/', colon) - colon - 1, "{port}");
  }
}

}  // namespace

stats::Result perform(const PlannedRun& run, const RunContext& context) {
  std::optional<ShapedLink> link;
  std::optional<ServerUnderTest> server;
  if (run.link) link.emplace(*run.link);
  if (!run.has_own_target) server.emplace(run, context, link ? &*link : nullptr);

  const std::string file = context.scratch + "/result";
  ::unlink(file.c_str());
  Flags more = server ? server->target_flags() : Flags();
  more.push_back({"json", file});
  Command command = generator_command(run, context, more);
  if (link) {
    command.namespaces = link->client();
    link->sample();
  }
  Child generator(command);
  std::optional<std::string> server_ending;
  for (bool ended = false; !ended;) {
    context.interruption.pause();
    ended = generator.status().has_value();
    if (link) link->sample();
    if (server) server_ending = server->ending();
  }
  if (::access(file.c_str(), F_OK) != 0) {
    if (generator.wait() == 2) throw UsageError(generator.last_words());
    throw StartError(
        server_ending.value_or(fmt::format("{} (exit status {})", generator.last_words(), generator.wait())));
  }

  stats::Result result = stats::read_results(file).front();
  complete_config(result.config, run);
  for (stats::Result& group : result.groups) complete_config(group.config, run);
  if (server_ending) {
    result.complete = false;
    result.findings.push_back({"server_ended", *server_ending});
  }
  if (link) result.link = link->traffic(result.started_at, result.seconds);
  result.study = run.place;
  result.study->bottleneck = find_bottleneck(result, server ? server->room() : ServerRoom());
  return result;
}

}  // namespace hello::study
