#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"
#include "report/sweep_report.hpp"

namespace hello::report {
namespace {

using testing::HasSubstr;

SweepRun run_at(const stats::Varied& varied, std::uint64_t rate, std::uint32_t repeat = 1) {
  stats::Result result = stats::sample_result({rate});
  result.study = {varied, repeat, "link"};
  result.link = {10'000'000, 9.9, 1};
  return summarize_run(result, "run.json");
}

Chart chart_named(const Sweep& sweep, const std::string& name) {
  for (const NamedChart& each : sweep_charts(sweep)) {
    if (each.name == name) return each.chart;
  }
  throw std::runtime_error("no chart " + name);
}

TEST(Sweep, ReportsTheMedianAndSpreadOfRepeats) {
  const stats::Varied varied{{"encoding", "xml"}};
  const Sweep sweep{{run_at(varied, 100), run_at(varied, 900, 2), run_at(varied, 200, 3)}};
  EXPECT_THAT(sweep_text(sweep), testing::ContainsRegex("xml +200 +100 to 900"));
  EXPECT_THAT(sweep_text(sweep), testing::ContainsRegex("requests/s[^\n]*p99 ms"));
  EXPECT_THAT(sweep_text(sweep, 70),
              testing::ContainsRegex("\nxml +200 +100 to 900[^\n]*\n(.*\n)?\n[a-z]+ +p50 ms[^\n]*p99 ms"));
  EXPECT_THAT(sweep_csv(sweep), testing::StartsWith("encoding,request_rate,link_mbps,"));
  EXPECT_THAT(sweep_csv(sweep), HasSubstr("\nxml,900,9.9,"));
  EXPECT_THAT(chart_svg(chart_named(sweep, "request_rate")), HasSubstr("class=\"whisker"));
}

TEST(Sweep, ItsPageLeadsWithTheBestRateOfThoseThatPassed) {
  Sweep sweep{{run_at({{"encoding", "xml"}}, 100), run_at({{"encoding", "json"}}, 900),
               run_at({{"encoding", "cbor"}}, 500)}};
  EXPECT_THAT(sweep_page(sweep), HasSubstr("Highest rate <strong>900/s</strong> encoding=json"));
  sweep.runs[1].status = SweepRun::Status::kFailed;
  EXPECT_THAT(sweep_page(sweep), HasSubstr("Highest rate that passed <strong>500/s</strong> encoding=cbor"));
}

TEST(Sweep, DrawsASeriesPerEncodingAgainstBandwidthUnderTheCeiling) {
  Sweep sweep;
  for (const char* encoding : {"json", "xml", "cbor"}) {
    for (const char* bandwidth : {"1gbit", "1mbit"})
      sweep.runs.push_back(run_at({{"encoding", encoding}, {"bandwidth", bandwidth}}, 5));
  }
  const Chart chart = chart_named(sweep, "link_mbps");
  ASSERT_EQ(chart.series.size(), 4);
  EXPECT_EQ(chart.series[2].name, "cbor");
  EXPECT_TRUE(chart.series[3].is_ceiling);
  EXPECT_EQ(chart.x.ticks[0].label, "1mbit");
  EXPECT_EQ(chart.series[0].points[1].x, 1e9);
}

TEST(Sweep, SplitsSeriesThatWouldBeTooManyAndLosesNoRun) {
  Sweep sweep;
  for (int i = 0; i < 10 * 3 * 9; ++i) {
    sweep.runs.push_back(run_at({{"rate", std::to_string(i % 10)},
                                 {"in_flight", std::to_string(i / 10 % 3)},
                                 {"server", std::to_string(i / 30)}},
                                5));
  }
  std::size_t points = 0;
  for (const auto& [name, chart] : sweep_charts(sweep)) {
    if (!name.starts_with("request_rate")) continue;
    EXPECT_LE(chart.series.size(), kMostSeries);
    points += y_values(chart.series).size() / 2;
  }
  EXPECT_EQ(points, sweep.runs.size());
}

TEST(Sweep, AFailedRunIsMarkedAndLeavesAGap) {
  const Sweep sweep{{run_at({{"rate", "1"}}, 5),
                     {.varied = {{"rate", "2"}}, .status = SweepRun::Status::kFailed, .failure = "<no>"}}};
  EXPECT_FALSE(chart_named(sweep, "request_rate").series[0].points[1].y);
  EXPECT_THAT(sweep_csv(sweep), HasSubstr(",1,failed,<no>,"));
  const std::string page = sweep_page(sweep);
  EXPECT_LT(page.find("rate=2: &#60;no&#62;"), page.find("<svg"));
}

TEST(Sweep, LooseResultsAreSetOutByTheSettingsThatDiffer) {
  stats::Result more = stats::sample_result();
  more.config["num_connections"] = 99;
  SweepBuilder builder;
  for (const stats::Result& result : {stats::sample_result(), more, more}) builder.add(result, "file");
  const Sweep sweep = std::move(builder).finish();
  EXPECT_EQ(sweep.runs[0].label(), "num_connections=10");
  EXPECT_EQ(sweep.runs[2].label(), "num_connections=99 (repeat 2)");
}

TEST(Sweep, GivesTheSizesOfBodiesThatThereAre) {
  stats::Result get = stats::sample_result();
  get.traffic.payload_sent = 0;
  const std::string page = sweep_page({{summarize_run(get, "a")}});
  EXPECT_THAT(page, testing::AllOf(HasSubstr("bytes per response"), HasSubstr(">2,000<"),
                                   testing::Not(HasSubstr("bytes per request"))));
}

TEST(Sweep, SaysWhenThereAreTooManyCombinationsToChart) {
  Sweep sweep;
  for (int i = 0; i < 200; ++i)
    sweep.runs.push_back(run_at({{"rate", std::to_string(i)}, {"seed", std::to_string(i)}}, 5));
  EXPECT_THAT(sweep_page(sweep), testing::AllOf(HasSubstr("too many combinations"), HasSubstr(">199<")));
}

TEST(Axis, CoversItsValuesWithRoundTicks) {
  const Axis linear = value_axis("x", {3, 87});
  EXPECT_EQ(linear.ticks.front().label, "0");
  EXPECT_EQ(linear.ticks.back().label, "100");
  const Axis logarithmic = value_axis("x", {0.02, 900});
  EXPECT_EQ(logarithmic.ticks.front().label, "0.01");
  EXPECT_DOUBLE_EQ(logarithmic.position(1), 0.4);
  EXPECT_EQ(value_axis("x", {}).position(0), 0);
}

}  // namespace
}  // namespace hello::report
