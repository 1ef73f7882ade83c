#include "report/comparison.hpp"

#include <gmock/gmock.h>

#include "../stats/sample_result.hpp"
#include "base/errors.hpp"

namespace hello::report {
namespace {

using namespace std::chrono_literals;
using stats::Result;
using stats::sample_result;
using testing::ContainsRegex;
using testing::HasSubstr;

Result at_rate(std::uint64_t rate, const char* encoding = nullptr) {
  Result result = sample_result({rate, rate, rate, rate});
  if (encoding != nullptr) result.study = stats::StudyPlace{.varied = {{"encoding", encoding}}};
  return result;
}

TEST(Comparison, FailsOnlyWhenAskedAndOnlyPastTheLimit) {
  const Comparison slower = compare({at_rate(1000)}, {at_rate(900)}, 0.05);
  EXPECT_TRUE(slower.regressed);
  EXPECT_THAT(slower.text, ContainsRegex("request_rate +1,000/s +900/s +-10.0% +2.0% +worse"));
  EXPECT_FALSE(compare({at_rate(1000)}, {at_rate(900)}, 0.15).regressed);
  EXPECT_FALSE(compare({at_rate(1000)}, {at_rate(900)}, std::nullopt).regressed);
  EXPECT_FALSE(compare({at_rate(900)}, {at_rate(1000)}, 0).regressed);
  EXPECT_TRUE(compare({at_rate(1000)}, {sample_result({1000, 1000, 1000, 1000}, 12ms)}, 0.05).regressed);
}

TEST(Comparison, TellsNoiseFromARamp) {
  const Comparison noisy =
      compare({sample_result({800, 1200, 900, 1100})}, {sample_result({1100, 700, 1000, 800})}, 0);
  EXPECT_FALSE(noisy.regressed);
  EXPECT_THAT(noisy.text, ContainsRegex("request_rate[^\n]*within the noise"));
  EXPECT_TRUE(compare({sample_result({500, 1000, 1500, 2000})}, {sample_result({400, 880, 1390, 1900})}, 0)
                  .regressed);
  EXPECT_THAT(compare({sample_result({1000})}, {sample_result({900})}, 0).text, HasSubstr("too short"));
}

TEST(Comparison, NewErrorsAndMissingDataAreRegressions) {
  Result broken = at_rate(1000);
  broken.requests.failed = broken.intervals[0].failed = 1;
  EXPECT_TRUE(compare({at_rate(1000)}, {broken}, 0.5).regressed);
  EXPECT_TRUE(compare({at_rate(1000)}, {Result()}, 0.5).regressed);
}

TEST(Comparison, SaysWhenTheSettingsDiffer) {
  Result other = at_rate(1000);
  other.config["num_connections"] = 10.0;
  EXPECT_THAT(compare({at_rate(1000)}, {other}, {}).text, testing::Not(HasSubstr("differ")));
  other.config["num_connections"] = 20;
  EXPECT_THAT(compare({at_rate(1000)}, {other}, {}).text,
              HasSubstr("differ: num_connections was 10, now 20"));
}

TEST(Comparison, PairsTheRunsOfStudiesAndTakesNoiseFromRepeats) {
  const std::vector<Result> before{at_rate(1000, "json"), at_rate(500, "xml"), at_rate(1300, "json")};
  const Comparison comparison =
      compare(before, {at_rate(400, "xml"), at_rate(900, "json"), at_rate(1100, "json")}, 0.05);
  EXPECT_THAT(comparison.text, HasSubstr("more than 5%: request_rate at encoding=xml\n"));
  EXPECT_THROW(compare(before, {at_rate(1, "cbor")}, {}), UsageError);
}

}  // namespace
}  // namespace hello::report
