// The figures that a run reports while it goes, on the driven clock.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "../findings.hpp"
#include "../run_shape.hpp"
#include "../simulated_server.hpp"
#include "../temporary_folder.hpp"
#include "engine/runner.hpp"
#include "planning.hpp"
#include "results/result_json.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using stats::Progress;

/// More steps than one reading holds. `/N` takes N ms, and every third request for `/7` fails.
struct WatchedRun {
  explicit WatchedRun(const RunShape& settings, bool is_watched = true) {
    net::Simulation simulation;
    int sevens = 0;
    const SimulatedServer server(simulation, [&](http::Exchange& exchange) {
      const int step = std::stoi(std::string(exchange.request().path.substr(1)));
      exchange.response().delay = step * 1ms;
      if (step == 7 && ++sevens % 3 == 0) exchange.response().status = sevens < 120 ? 500 : 503;
      exchange.respond();
    });
    std::string steps;
    for (int step = 1; step <= 11; ++step)
      steps += fmt::format(R"({0}{{"name": "step {1}", "path": "/{1}"}})", step == 1 ? "" : ",", step);
    const TemporaryFolder folder;
    const std::string file = folder.write("steps.json", R"({"format": 1, "steps": [)" + steps + "]}");
    const Plan plan = plan_of({"http://site", "--scenario", file});
    const auto loop = simulation.make_loop();
    RunEnvironment environment{*loop, [&] { return simulation.make_loop(); }};
    const auto watch = [this](std::size_t, const Progress& now) {
      reports.push_back(now);
      return true;
    };
    if (is_watched) environment.on_progress = watch;
    result = run_in(environment, settings, SimulatedServer::target(), *plan.workload);
  }

  std::vector<Progress> reports;
  stats::Result result;
};

/// The users leave two seconds before the end, so the last report has seen every request.
const RunShape kQuietEnd{.connections = 4,
                         .threads = 3,
                         .duration = 5s,
                         .warmup = 1200ms,
                         .residents = {{{0, 0, 4}, {4, 4, 4}, {0, 4, 0}, {2.2, 0, 0}}}};

TEST(Progress, EndsWithTheFiguresOfTheResult) {
  const WatchedRun run(kQuietEnd);
  const Progress& last = run.reports.back();
  const stats::Result& result = run.result;
  ASSERT_GT(result.requests.failed, 10U);
  EXPECT_EQ(last.requests.valid, result.requests.valid);
  EXPECT_EQ(last.requests.failed, result.requests.failed);
  EXPECT_EQ(last.failures.at("status"), result.errors.at("status").count);
  EXPECT_EQ(last.overall.p50, result.latency.percentile(50));
  EXPECT_EQ(last.overall.p99, result.latency.percentile(99));
  EXPECT_EQ(last.latency.totals(), stats::PackedHistogram(result.latency).totals());
  EXPECT_DOUBLE_EQ(*last.overall.rate * 4, *result.request_rate() * 5) << "the fifth second is not over";
  EXPECT_EQ(last.rounds->completed, result.rounds->completed);
  EXPECT_EQ(last.rounds->failed, result.rounds->failed);
  EXPECT_EQ(last.times.at(0).summary.p99, figure_of(result, "round").times.percentile(99));
  EXPECT_EQ(last.users, 0U);
  ASSERT_EQ(last.steps.size(), 11U);
  for (std::size_t i = 0; i < last.steps.size(); ++i) {
    EXPECT_EQ(last.steps[i].name, result.steps[i].name);
    EXPECT_EQ(last.steps[i].requests.valid, result.steps[i].requests.valid) << i;
    EXPECT_EQ(last.steps[i].requests.failed, result.steps[i].requests.failed) << i;
    EXPECT_EQ(last.steps[i].latency.totals.count, result.steps[i].latency.count()) << i;
    EXPECT_EQ(last.steps[i].latency.p99, result.steps[i].latency.percentile(99)) << i;
  }
}

TEST(Progress, HasEachWholeSecondOfTheResult) {
  const WatchedRun run(kQuietEnd);
  std::vector<stats::Interval> whole = run.result.intervals;
  std::erase_if(whole, [](const stats::Interval& interval) { return interval.seconds < 1; });
  const std::vector<Progress::Second>& history = run.reports.back().history;
  ASSERT_EQ(history.size(), 5U);
  for (std::size_t i = 0; i < history.size(); ++i) {
    EXPECT_EQ(history[i].in_warmup, i == 0);
    EXPECT_EQ(history[i].rate, static_cast<double>(whole[i].valid)) << i;
    EXPECT_EQ(history[i].failed, whole[i].failed) << i;
    EXPECT_EQ(history[i].p99, whole[i].latency.unpack().percentile(99)) << i;
  }
  EXPECT_EQ(history.back().rate, 0) << "a second without a response is still a second";
}

TEST(Progress, CountsTheWarmUpApartAndNamesTheLatestFailure) {
  const WatchedRun run(kQuietEnd);
  const auto measuring = std::ranges::find(run.reports, true, &Progress::window_has_begun);
  const Progress& warming = *(measuring - 1);
  EXPECT_EQ(warming.phase, "warming up");
  EXPECT_EQ(warming.users, 4U);
  EXPECT_EQ(warming.latest_failure->got, "status 500");
  EXPECT_EQ(measuring->phase, "measuring");
  EXPECT_LT(measuring->requests.valid, warming.requests.valid);
  EXPECT_EQ(run.reports.back().latest_failure->got, "status 503");
  EXPECT_EQ(run.reports.back().latest_failure->step, "step 7");
}

TEST(Progress, OfACountIsTheShardsShareAndKeepsTheThreadsThatHaveEnded) {
  // This shard's requests are due after 0, 1 and 2 s. The second thread has only the middle one.
  const WatchedRun run(
      {.connections = 4, .threads = 2, .count = 6, .rate = RateProfile::constant(2), .shard = {0, 2}});
  EXPECT_EQ(run.result.requests.valid, 3U);
  const auto later = std::ranges::find_if(run.reports, [](const Progress& at) { return at.seconds > 1.7; });
  ASSERT_NE(later, run.reports.end());
  EXPECT_EQ(later->requests.valid, 2U);
  EXPECT_DOUBLE_EQ(*later->fraction_done, 2.0 / 3);
}

TEST(Progress, ChangesNothingInTheResult) {
  WatchedRun watched(kQuietEnd);
  const WatchedRun unwatched(kQuietEnd, /*is_watched=*/false);
  watched.result.started_at = unwatched.result.started_at;
  // These hold times of the wall clock too.
  ASSERT_EQ(watched.result.slowest.size(), unwatched.result.slowest.size());
  watched.result.slowest = unwatched.result.slowest;
  watched.result.errors["status"].request = unwatched.result.errors.at("status").request;
  for (std::size_t i = 0; i < watched.result.steps.size(); ++i)
    watched.result.steps[i].slowest = unwatched.result.steps[i].slowest;
  watched.result.generator = unwatched.result.generator;
  EXPECT_EQ(stats::to_json(watched.result), stats::to_json(unwatched.result));
}

}  // namespace
}  // namespace hello::load
