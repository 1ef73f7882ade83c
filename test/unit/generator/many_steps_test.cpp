#include <fmt/format.h>
#include <gmock/gmock.h>

#include "../run_shape.hpp"
#include "../simulated_server.hpp"
#include "engine/runner.hpp"
#include "judge/verdict.hpp"
#include "results/merge.hpp"
#include "results/result_json.hpp"
#include "results/step_tallies.hpp"
#include "workloads/http/request.hpp"

// Steps that users name during a run, and runs with more steps than get histograms.

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

/// Request number N goes to the path that `name_of(N)` gives, and belongs to the step of that name.
struct NamingWorkload final : Workload {
  struct NamingUser final : RequestUser<> {
    explicit NamingUser(const NamingWorkload& owner) : RequestUser(owner.basis), workload(owner) {
      request.headers.add("Host", "test");
    }
    PreparedRequest prepare(std::uint64_t number) override {
      name = workload.name_of(number);
      request.target = "/" + name;
      return {.request = &request, .expectation = &expectation, .step_name = name};
    }

    const NamingWorkload& workload;
    std::string name;
    http::ClientRequest request;
    Expectation expectation;
  };

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<NamingUser>(*this); }

  RequestBasis basis;
  std::function<std::string(std::uint64_t)> name_of;
};

/// `/s900` takes 80 ms, `/s901` gets a 500, and every other path takes 10 ms.
stats::Result run_named(const RunShape& settings, std::function<std::string(std::uint64_t)> name_of) {
  net::Simulation simulation;
  const SimulatedServer server(simulation, [&](http::Exchange& exchange) {
    const std::string_view path = exchange.request().path;
    exchange.response().status = path == "/s901" ? 500 : 200;
    exchange.response().delay = (path == "/s900" ? 80ms : 10ms) - 2 * simulation.link().delay;
    exchange.respond();
  });
  NamingWorkload workload;
  workload.traits = {.steps = Workload::Steps::kNamedInRun, .has_fixed_steps = false};
  workload.name_of = std::move(name_of);
  const auto loop = simulation.make_loop();
  stats::Result result = run_in({*loop, [&] { return simulation.make_loop(); }, [] { return false; }},
                                settings, SimulatedServer::target(), workload);
  result.config = {{"url", "http://test/"}, {"workload", "script"}, {"script", "steps.lua"}};
  return stats::from_json(stats::to_json(result, stats::judge(result, {}).record()));
}

std::string one_of_1500(std::uint64_t number) {
  return fmt::format("s{}", number % 1500);
}

stats::Verdict judge_by(const stats::Result& result, std::string_view limits) {
  return stats::judge(result, stats::parse_thresholds(limits));
}

TEST(NamedSteps, ThreadsAddUpByNameAndAStepThatNeverAppearedMeetsNoLimit) {
  const stats::Result result =
      run_named({.connections = 6, .threads = 3, .count = 90, .limited_steps = {"absent"}},
                [](std::uint64_t number) { return std::array{"s900", "", "quick"}[number % 3]; });
  EXPECT_EQ(result.requests.valid, 90U);
  ASSERT_THAT(stats::step_names(result), UnorderedElementsAre("s900", "quick"));
  for (const stats::Step& step : result.steps) {
    EXPECT_EQ(step.requests.valid, 30U);
    EXPECT_EQ(step.latency.mean(), step.name == "quick" ? 10ms : 80ms);
  }
  EXPECT_FALSE(result.tallied_steps);
  EXPECT_TRUE(judge_by(result, "quick:p99<20ms,*:max<90ms").passed);
  EXPECT_FALSE(judge_by(result, "*:p50<20ms").passed);
  EXPECT_EQ(judge_by(result, "absent:p99<1s").summary(), "missed absent:p99<1s: there is no such step");
}

TEST(NamedSteps, ALimitForEveryStepFailsIfNoneWasNamed) {
  const stats::Result result = run_named({.count = 20}, [](std::uint64_t) { return ""; });
  EXPECT_TRUE(judge_by(result, "").passed);
  EXPECT_FALSE(judge_by(result, "*:p99<1s").passed);
}

TEST(ManySteps, TheSlowestAndTheFailingAreKeptAndJudged) {
  const stats::Result result =
      run_named({.connections = 8, .threads = 2, .count = 3000, .limited_steps = {"s1400"}}, one_of_1500);
  EXPECT_EQ(result.steps.size(), stats::kMostFullSteps + 1);
  const stats::TalliedSteps& tallied = result.tallied_steps.value();
  EXPECT_EQ(tallied.count, 1500 - result.steps.size());
  EXPECT_EQ(tallied.notable.size(), stats::kMostNotableSteps + 1);
  const stats::StepTally& slowest = tallied.notable.at(stats::slowest_steps(tallied.notable, 1).at(0));
  EXPECT_EQ(std::tuple(slowest.name, slowest.valid, slowest.mean), std::tuple("s900", 2U, 80ms));
  const stats::StepTally& failing = tallied.notable.at(stats::failing_steps(tallied.notable, 1).at(0));
  EXPECT_EQ(std::tuple(failing.name, failing.valid, failing.not_valid), std::tuple("s901", 0U, 2U));

  EXPECT_TRUE(judge_by(result, "error_rate<1%,s1400:p99<11ms,*:p99<81ms").passed);
  EXPECT_TRUE(judge_by(result, "*:error_rate<=100%").passed);
  EXPECT_THAT(judge_by(result, "error_rate<1%,*:p99<79ms").summary(), HasSubstr("longest request took 80"));
  for (const char* limit : {"*:error_rate<50%", "*:request_rate>0", "s1300:p99<1s"})
    EXPECT_FALSE(judge_by(result, fmt::format("error_rate<1%,{}", limit)).passed) << limit;
}

TEST(ManySteps, ShardsThatNamedDifferentStepsMerge) {
  stats::ShardMerger merger;
  merger.add(run_named({.count = 3000, .shard = {0, 2}}, [](std::uint64_t n) { return one_of_1500(n / 2); }),
             "first");
  merger.add(run_named({.count = 3000, .shard = {1, 2}},
                       [](std::uint64_t n) { return n == 1 ? "extra" : one_of_1500(n / 2); }),
             "second");
  const stats::Result merged = merger.merged();
  EXPECT_THAT(stats::step_names(merged), testing::Contains("extra"));
  const stats::TalliedSteps& tallied = merged.tallied_steps.value();
  EXPECT_EQ(tallied.notable.at(stats::slowest_steps(tallied.notable, 1).at(0)).valid, 2U);
  EXPECT_EQ(tallied.not_valid, 2U);
  EXPECT_FALSE(judge_by(merged, "error_rate<1%,*:p99<79ms").passed);
}

}  // namespace
}  // namespace hello::load
