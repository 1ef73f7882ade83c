#include "workloads/websocket/late_faults.hpp"

#include <gmock/gmock.h>

namespace hello::load {
namespace {

TEST(LateFaults, FailTheLastValidRequestsAndNameTheCauseInTheirSeconds) {
  stats::Result result{.seconds = 2, .requests = {.valid = 12}, .traffic = {.valid_responses = 12}};
  result.intervals = {{.start = 0, .valid = 10}, {.start = 1, .valid = 2}};
  http::ws::ClientSettings::Remarks remarks;
  remarks.late_duplicates = 3;
  count_late_faults(remarks, result);
  EXPECT_EQ(result.requests.valid, 9U);
  EXPECT_EQ(result.request_rate(), 4.5);
  EXPECT_EQ(result.errors.at("duplicate").count, 3U);
  EXPECT_THAT(result.intervals[0].errors, testing::ElementsAre(testing::Pair("duplicate", 1U)));
  EXPECT_THAT(result.intervals[1].errors, testing::ElementsAre(testing::Pair("duplicate", 2U)));
}

}  // namespace

}  // namespace hello::load
