#include "report/run_parts.hpp"

#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"

namespace hello::report {
namespace {

using namespace std::chrono_literals;
using stats::Result;
using testing::ElementsAre;
using testing::Pair;

/// The height of each point, or -1 for a gap, by the name of its series.
std::map<std::string, std::vector<double>> heights(const Chart& chart) {
  std::map<std::string, std::vector<double>> all;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) all[series.name].push_back(point.y ? point.y->median : -1);
  }
  return all;
}

TEST(FailureChart, ShowsEachCauseAlsoAfterTheWindow) {
  Result result = stats::sample_result();
  EXPECT_EQ(time_charts(result).back().title, "Latency over time");
  stats::add_interval(result.intervals, {.start = 1, .failed = 7, .errors = {{"status", 7}}});
  stats::add_interval(result.intervals, {.start = 3,
                                         .seconds = 0.001,
                                         .phase = stats::Interval::Phase::kDrain,
                                         .failed = 4,
                                         .errors = {{"timeout", 4}}});
  EXPECT_THAT(heights(time_charts(result).back())["timeout"], ElementsAre(0, 0, 4))
      << "only a sliver after it";
  result.intervals.back().seconds = 1;
  const Chart chart = time_charts(result).back();
  EXPECT_THAT(heights(chart),
              ElementsAre(Pair("status", ElementsAre(0, 7, 0, 0)), Pair("timeout", ElementsAre(0, 0, 0, 4))));
  EXPECT_EQ(chart.drain_from, 3);
}

TEST(FailureChart, LosesNoFailureWhoseCauseItCannotShow) {
  Result result = stats::sample_result({10, 10});
  result.intervals[1].failed = 45;
  EXPECT_THAT(heights(time_charts(result).back()), ElementsAre(Pair("any cause", ElementsAre(0, 45))));
  for (std::uint64_t count = 1; count <= 9; ++count)
    result.intervals[1].errors[std::to_string(count)] = count;
  const Chart chart = time_charts(result).back();
  EXPECT_EQ(chart.series.size(), kMostSeries);
  EXPECT_THAT(heights(chart)["other"], ElementsAre(0, 1 + 2 + 3));
}

TEST(StepChart, HasGapsAndEndsWithTheStragglers) {
  Result result = stats::sample_scenario({"pay"});
  stats::Step& step = result.steps[0];
  EXPECT_FALSE(step_chart(result, step));
  step.timeline.record(500ms, 10ms);
  step.timeline.record(2500ms, 20ms);
  step.timeline.record(7s, 5s);
  EXPECT_THAT(heights(*step_chart(result, step))["max"], ElementsAre(10, -1, 5000));
}

}  // namespace
}  // namespace hello::report
