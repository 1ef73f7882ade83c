#include "judge/thresholds.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "judge/lost_cause.hpp"
#include "judge/verdict.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

bool passes(const Result& result, const char* thresholds) {
  return judge(result, parse_thresholds(thresholds)).passed;
}

TEST(Thresholds, CompareEachKindOfFigure) {
  const Result result = sample_result();
  for (const char* met :
       {"", "p99<20ms, error_rate<0.1%,request_rate>500,", "P99.9 <= 10ms", "p999<11ms", "max<1",
        "mean>=10ms", "mbps_sent>15.9", "mbps_received<17mbit", "request-rate>=1k"}) {
    EXPECT_TRUE(passes(result, met)) << met;
  }
  for (const char* missed : {"p99<10ms", "p50<1s,request_rate>1000", "min>10ms", "mbps_sent>16"}) {
    EXPECT_FALSE(passes(result, missed)) << missed;
  }
  EXPECT_EQ(judge(result, parse_thresholds("p99<5ms")).summary(), "missed p99<5ms: was 10.0 ms");
}

TEST(Thresholds, ErrorsFailUnlessTheirOwnThresholdAllowsThem) {
  Result result = sample_result();
  result.requests = {.valid = 999, .unsent = 1};
  EXPECT_FALSE(passes(result, "p99<1s"));
  EXPECT_FALSE(passes(result, "error_rate>0"));
  EXPECT_FALSE(passes(result, "error_rate<0.1%"));
  EXPECT_TRUE(passes(result, "error_rate<=0.1%"));
}

TEST(Thresholds, NothingPassesWithoutDataOrWhenCutShort) {
  Result result = sample_result();
  result.latency.clear();
  EXPECT_FALSE(passes(result, "p99<1s"));
  result.complete = false;
  EXPECT_FALSE(passes(result, ""));
  result.complete = true;
  result.requests = {.failed = 5};
  EXPECT_FALSE(passes(result, "error_rate<=100%"));
}

TEST(Thresholds, RefuseMistakes) {
  for (const char* wrong : {"p99", "p99=1s", "p101<1s", "p<1s", "speed>1", "p99<", "p99<fast", "p99<<1s",
                            "error_rate<5", "error_rate<0", "request_rate>5,000", "mbps_sent>-1"}) {
    EXPECT_THROW(parse_thresholds(wrong), UsageError) << wrong;
  }
}

TEST(Thresholds, ATypedNumberWithTwoReadingsIsRefusedButAStoredOneKeepsItsMeaning) {
  const auto refusal = [](const char* words) {
    return testing::ThrowsMessage<UsageError>(testing::HasSubstr(words));
  };
  EXPECT_THAT([] { parse_typed_thresholds("p95<100"); }, refusal("write p95<100ms or p95<100s"));
  EXPECT_THAT([] { parse_typed_thresholds("error_rate<0.9"); }, refusal("error_rate<0.9% or error_rate<90%"));
  EXPECT_THAT([] { parse_typed_thresholds("a:gap.max<=1,a:gap.max<1s"); }, refusal("has no unit"));
  EXPECT_THAT([] { parse_typed_thresholds(" , "); }, refusal("sets no limit"));
  EXPECT_EQ(parse_typed_thresholds("p95<0.5,error_rate<0.01,request_rate>100").size(), 3);
  EXPECT_EQ(parse_thresholds("p95<100").at(0).limit, 100'000);
}

TEST(LostCause, IsOnlyWhatNoLaterRequestCanMend) {
  using namespace std::chrono_literals;
  Histogram latency;
  latency.record(1s, 10);
  Progress progress{.window_has_begun = true, .requests = {.valid = 10}, .latency = PackedHistogram(latency)};
  const auto why = [&](const char* limits, std::optional<double> most) {
    return why_it_cannot_pass(progress, parse_thresholds(limits), most);
  };
  EXPECT_EQ(why("max<500ms", {}), "max<500ms could no longer be met");
  EXPECT_EQ(why("p99<500ms,request_rate>1000k", {}), "");
  EXPECT_EQ(why("p99<500ms", 2000), "");
  EXPECT_NE(why("p99<500ms", 500), "");
  progress.requests.failed = 10;
  EXPECT_EQ(why("", {}), "a request got no valid response");
  EXPECT_EQ(why("error_rate<1%", 2000), "");
  EXPECT_NE(why("error_rate<1%", 500), "");
  progress.window_has_begun = false;
  EXPECT_EQ(why("", {}), "");
}

TEST(Figures, NeverRoundToNothingOrEverything) {
  EXPECT_EQ(format_percent(1e-7), "0.00001%");
  EXPECT_EQ(format_percent(0.99999), "99.9%");
  EXPECT_EQ(format_percent(1), "100%");
  EXPECT_EQ(format_figure(0.019), "0.0190");
  EXPECT_EQ(format_figure(9.999), "10.0");
  EXPECT_EQ(format_figure(54191.2), "54,191");
}

}  // namespace
}  // namespace hello::stats
