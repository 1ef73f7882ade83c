#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/grpc/calls.hpp"
#include "workloads/journey/journey_workload.hpp"
#include "workloads/scenario/scenario_user.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::size_t kMaxDataFileSize = 256 * kMiB;

constexpr TextFlag kScenario{
    {"scenario", "JSON file of steps to send and check, or a journey in a .lua file, in place of a workload.",
     "", Option::kFile | Option::kOnce}};

/// The folder that a scenario's file names start from. For one that comes through a pipe, the current one.
std::filesystem::path folder_of(const std::string& scenario_file) {
  const bool is_descriptor = scenario_file == "/dev/stdin" || scenario_file.starts_with("/dev/fd/") ||
                             scenario_file.starts_with("/proc/self/fd/");
  return is_descriptor ? std::filesystem::path() : std::filesystem::path(scenario_file).parent_path();
}

/// A bare `think` is in seconds, and one that outlasts the run was surely meant as milliseconds.
void check_think(const Step& step, std::optional<Duration> duration) {
  if (!step.think.is_bare || step.think.most <= duration.value_or(std::chrono::seconds(100))) return;
  throw UsageError(fmt::format(
      R"(the "think" of step '{0}' has no unit, and is longer than the run; write "{1}ms" or "{1}s")",
      step.name, to_seconds(step.think.most)));
}

Scenario plan_scenario(Planning& planning) {
  const std::string file = planning.arguments[kScenario];
  const std::string text = read_text_file(file, kMaxScenarioSize);
  const std::filesystem::path folder = folder_of(file);
  const ReadContext context{
      .url = planning.basis.url,
      .origins = planning.basis.origins,
      .demand = planning.demand,
      .read_file = [&](const std::string& name) { return read_file(folder / name, kMaxDataFileSize); },
      .environment = [](const char* name) { return std::getenv(name); }};
  try {
    Scenario scenario = read_scenario(text, planning.basis.request("GET"), context);
    std::string unused;
    for (const Step& step : scenario.steps) {
      check_think(step, planning.run.duration);
      for (const HeaderTemplate& header : step.headers)
        planning.note_header(header.name, header.value.is_fixed() ? header.value.render({}, unused) : "");
    }
    digest_scenario(text, planning.digest);
    digest_scenario_files(scenario, planning.digest);
    return scenario;
  } catch (const UsageError& error) {
    throw UsageError(printable(file) + ": " + error.what());
  }
}

class ScenarioWorkload final : public HttpWorkload {
 public:
  explicit ScenarioWorkload(Planning& planning)
      : HttpWorkload(planning), shared_(plan_scenario(planning), planning.load) {
    const Scenario& scenario = shared_.scenario;
    basis_.origins = scenario.origins;
    basis_.browser.keeps_cookies |= scenario.keeps_cookies;
    basis_.browser.follows_redirects |= scenario.follows_redirects;
    traits.checks_body = std::ranges::any_of(scenario.steps, &Step::checks_body);
    traits.setup_steps = scenario.setup_size;
    traits.has_setup = scenario.setup_size > 0;
    traits.has_rounds = !scenario.is_mix;
    for (const Step& step : scenario.steps)
      traits.longest_think = std::max(traits.longest_think, (step.think.least + step.think.most) / 2);
  }

  void begin_run(LoadSettings& /*settings*/) override { shared_.counter_start = shared_.counter_end; }
  std::unique_ptr<User> make_user(UserPlace place) const override {
    return make_scenario_user(basis_, shared_, place.index);
  }
  std::vector<std::string> step_names() const override {
    std::vector<std::string> names;
    std::ranges::transform(shared_.scenario.steps, std::back_inserter(names), &Step::name);
    return names;
  }

 private:
  SharedScenario shared_;
};

std::unique_ptr<Workload> plan_scenario_or_journey(Planning& planning) {
  const std::string file = planning.arguments[kScenario];
  if (!to_lower(file).ends_with(".lua")) {
    require(!planning.arguments.given(grpc::kProtoset),
            "--protoset does not go with a JSON scenario, which makes no gRPC calls");
    return std::make_unique<ScenarioWorkload>(planning);
  }
#if HELLO_WITH_LUA
  return journey::make_journey_workload(planning, file);
#else
  throw UsageError("--scenario: this build has no LuaJIT; install it, and build with -DHELLO_WITH_LUA=ON");
#endif
}

}  // namespace

/// Plays the users of a JSON file, or of a journey.
WorkloadKind scenario_workload() {
  return {.name = "scenario",
          .make = plan_scenario_or_journey,
          .options = {kScenario, kCookies, kFollowRedirects, kCompressed, grpc::kProtoset},
          .chosen_by = {kScenario},
          .needs_file = true,
          .longest_trial = std::chrono::hours(1)};  // Polling may take long.
}

}  // namespace hello::load::scenario
