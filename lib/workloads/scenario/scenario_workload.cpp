#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "workloads/scenario/scenario_user.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::size_t kMaxDataFileSize = 256 * kMiB;

class ScenarioWorkload final : public Workload {
 public:
  ScenarioWorkload(Scenario scenario, const WorkloadSettings& settings)
      : shared_(std::move(scenario), settings) {}

  std::unique_ptr<User> make_user(std::uint64_t index) const override {
    return make_scenario_user(shared_, index);
  }
  void begin_run(RunSettings& /*settings*/) const override { shared_.counter_start = shared_.counter_end; }
  UserTraits user_traits() const override {
    const Scenario& scenario = shared_.scenario;
    Duration longest_think{};
    for (const Step& step : scenario.steps)
      longest_think = std::max(longest_think, (step.think.least + step.think.most) / 2);
    return {.keeps_cookies = scenario.keeps_cookies,
            .follows_redirects = scenario.follows_redirects,
            .has_rounds = !scenario.is_mix,
            .has_setup = scenario.setup_size > 0,
            .longest_think = longest_think,
            .origins = &scenario.origins};
  }
  bool checks_body() const override {
    return std::ranges::any_of(shared_.scenario.steps, &Step::checks_body);
  }
  bool is_in_setup(std::size_t step) const override { return step < shared_.scenario.setup_size; }
  bool is_in_every_round(std::size_t step) const override {
    return !shared_.scenario.is_mix && !is_in_setup(step);
  }
  std::vector<std::string> step_names() const override {
    std::vector<std::string> names;
    names.reserve(shared_.scenario.steps.size());
    for (const Step& step : shared_.scenario.steps) names.push_back(step.name);
    return names;
  }

  /// Attempts count as valid while their time lasts, so a short run could pass with a check that never held.
  std::vector<stats::Warning> take_warnings() const override {
    std::vector<stats::Warning> warnings;
    for (std::size_t i = 0; i < shared_.polling.size(); ++i) {
      const bool has_passed = shared_.polling[i].has_passed.exchange(false);
      if (!shared_.polling[i].was_retried.exchange(false) || has_passed) continue;
      warnings.push_back(
          {"polling_never_passed",
           fmt::format("step '{}' was polled, but its checks never held", shared_.scenario.steps[i].name)});
    }
    return warnings;
  }

 private:
  SharedScenario shared_;
};

/// The folder that a scenario's file names start from. For one that comes through a pipe, the current one.
std::filesystem::path folder_of(const std::string& scenario_file) {
  const bool is_descriptor = scenario_file == "/dev/stdin" || scenario_file.starts_with("/dev/fd/") ||
                             scenario_file.starts_with("/proc/self/fd/");
  return is_descriptor ? std::filesystem::path() : std::filesystem::path(scenario_file).parent_path();
}

}  // namespace

SharedScenario::SharedScenario(Scenario read, const WorkloadSettings& settings)
    : scenario(std::move(read)),
      seed(settings.seed),
      shard(settings.shard),
      fixed(scenario.steps.size()),
      rows_taken(scenario.sources.size()),
      polling(scenario.steps.size()) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < scenario.steps.size(); ++i) {
    if (scenario.steps[i].is_fixed) fixed[i].render(scenario.steps[i], {});
    if (i >= scenario.setup_size) weight_sums.push_back(sum += scenario.steps[i].weight);
  }
  for (const Source& source : scenario.sources) {
    out_of_rows.push_back(fmt::format("the unique variable '{}' ran out of its {} rows", source.name,
                                      format_count(source.table.rows())));
  }
}

Scenario load_scenario(const WorkloadSettings& settings, const http::Url& url) {
  const std::string text = settings.scenario_text ? *settings.scenario_text
                                                  : read_text_file(settings.scenario_file, kMaxScenarioSize);
  const std::filesystem::path folder = folder_of(settings.scenario_file);
  const ReadContext context{
      .url = url,
      .origins = settings.origins,
      .demand = settings.demand,
      .read_file = [&](const std::string& name) { return read_file(folder / name, kMaxDataFileSize); },
      .environment = [](const char* name) { return std::getenv(name); }};
  try {
    return read_scenario(text, base_request(settings, url, "GET", ""), context);
  } catch (const UsageError& error) {
    throw UsageError(printable(settings.scenario_file) + ": " + error.what());
  }
}

std::unique_ptr<Workload> play(Scenario scenario, const WorkloadSettings& settings) {
  return std::make_unique<ScenarioWorkload>(std::move(scenario), settings);
}

std::unique_ptr<Workload> make_scenario_workload(const WorkloadSettings& settings,
                                                 const http::Target& target) {
  return play(load_scenario(settings, target.settings.url), settings);
}

}  // namespace hello::load::scenario
