#include <gtest/gtest.h>

#include "http/server/deadline.hpp"
#include "http/server/memory_budget.hpp"

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using Phase = Activity::Phase;

/// The second at which it expires, or -1 if not within a day.
int expiry(const std::function<Activity(std::uint64_t)>& at_second) {
  Deadline deadline(30s, 75s);
  for (int second = 0; second < 86400; ++second) {
    if (deadline.expired(at_second(second), TimePoint(std::chrono::seconds(second)))) return second;
  }
  return -1;
}

TEST(Deadline, EachPhaseHasItsOwn) {
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kHeader, 0, s * 1000}; }), 30);
  EXPECT_EQ(expiry([](std::uint64_t) { return Activity{Phase::kIdle}; }), 75);
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kIdle, s / 70}; }), -1);
  EXPECT_EQ(expiry([](std::uint64_t) { return Activity{Phase::kWorking}; }), -1);
  EXPECT_EQ(expiry([](std::uint64_t) { return Activity{Phase::kLinger}; }), 2);
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kLinger, 0, s}; }), 30);
}

TEST(Deadline, ATransferMustKeepMoving) {
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kBody, 0, s * 128}; }), -1);
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kWrite, 0, s * 64}; }), 150);
  // A burst earns no more than one timeout.
  EXPECT_EQ(expiry([](std::uint64_t s) { return Activity{Phase::kBody, 0, s < 10 ? 0U : 1U << 30}; }), 85);
}

TEST(MemoryBudget, IsSharedAndComesBack) {
  MemoryBudget budget(kMiB);
  MemoryBudget::Share one(budget);
  MemoryBudget::Share other(budget);
  MemoryBudget::Claim late(other);
  {
    MemoryBudget::Claim early(one);
    EXPECT_TRUE(early.try_set(kMiB));
    EXPECT_FALSE(early.try_set(kMiB + 1));
    EXPECT_FALSE(late.try_set(1));
  }
  one.settle();
  EXPECT_EQ(budget.used(), 0U);
  EXPECT_TRUE(late.try_set(kMiB));
}

}  // namespace
}  // namespace hello::http
