#include "collector/refusal_log.hpp"

#include <gmock/gmock.h>

namespace hello::server {
namespace {

class RefusalLogTest : public testing::Test {
 protected:
  std::vector<std::string> lines_;
  RefusalLog log_{[this](const std::string& line) { lines_.push_back(line); }};
};

TEST_F(RefusalLogTest, EscapesAndCutsTheCause) {
  log_.note({"https-notif", "::1", "400", "a\nb\x1b[2J\xff" + std::string(5000, 'x')}, {});
  ASSERT_EQ(lines_.size(), 1);
  EXPECT_THAT(lines_[0], testing::StartsWith(R"(https-notif from ::1: 400: a\nb\x1b[2J\xffxx)"));
  EXPECT_LT(lines_[0].size(), 600);
}

TEST_F(RefusalLogTest, OneNoisyPeerHidesNeitherOthersNorItsOwnOtherTrouble) {
  for (int i = 0; i < 1000; ++i) log_.note({"x", "a", "400", std::to_string(i / 2)}, {});
  log_.note({"x", "a", "401", "0"}, {});
  log_.note({"x", "b", "400", "0"}, {});
  log_.note({"x", "a", "400", "0"}, TimePoint() + RefusalLog::kPeriod);
  EXPECT_THAT(lines_,
              testing::ElementsAre("x from a: 400: 0", "x from a: 400: 1", "x from a: 400: 2",
                                   "x from a: 401: 0", "x from b: 400: 0",
                                   "Refusals and losses left out of the log: 997.", "x from a: 400: 0"));
}

TEST_F(RefusalLogTest, ManyPeersCannotFloodIt) {
  for (int i = 0; i < 1000; ++i) log_.note({"x", std::to_string(i), "400", "bad"}, {});
  EXPECT_EQ(lines_.size(), RefusalLog::kMostLines);
}

}  // namespace
}  // namespace hello::server
