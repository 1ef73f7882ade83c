#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "collector/udp_notif/gap_counter.hpp"

namespace hello::server::udp_notif {
namespace {

using namespace std::literals;

struct Tally {
  std::uint64_t missed = 0;
  GapCounter counter{[this](const Address&, std::uint32_t, std::uint64_t count) { missed += count; }, 5000};

  std::uint64_t at_the_end() {
    counter.settle(kNever);
    return missed;
  }
};

/// Each word is a stream and a message id. `a` to `z` are subscriptions on one port, and `A` to `Z` have a
/// port each. `-` names no subscription, and `?` could not be read. The word `+` lets a minute pass.
std::uint64_t missed_in(const std::string& words) {
  Tally tally;
  TimePoint now;
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    const auto name = static_cast<std::uint8_t>(word[0]);
    if (name == '+') {
      tally.counter.settle(now += 1min);
      continue;
    }
    Sighting sighting{.id = static_cast<std::uint32_t>(std::stoul(word.substr(1))),
                      .is_identified = name != '?',
                      .time = now};
    if (name >= 'A') sighting.subscription = name;
    if (name >= 'A' && name <= 'Z') sighting.port = name;
    tally.counter.note({}, 0, sighting);
  }
  return tally.at_the_end();
}

void expect_missed(const std::vector<std::pair<std::string, std::uint64_t>>& cases) {
  for (const auto& [words, missed] : cases) EXPECT_EQ(missed_in(words), missed) << words;
}

TEST(UdpGaps, CountsGapsButNotReorderingOrWrapping) {
  expect_missed({{"a700 a701 a702", 0},
                 {"a0 a1 a4 a5 a7", 3},
                 {"-1 -2 -5", 2},
                 {"a0 a3 a1 a2 a4", 0},
                 {"a0 a6 a3 a5 a7", 3},
                 {"a5 a3 a1 a4 a2 a6", 0},
                 {"a4294967294 a4294967295 a0 a1", 0},
                 {"a4294967294 a1", 2},
                 {"a0 a1 a50 + a20 a51 a52", 48}});
}

TEST(UdpGaps, ARestartIsNoLoss) {
  expect_missed({{"a0 a1 a2 a3 a0 a1 a2 a3 a4", 0},
                 {"-1 -2 -3 -1 -2", 0},
                 {"a500 a501 a0 a1 a3", 1},
                 {"a0 a1 a2 a3 a4 a0 a1 a3", 1},
                 {"a0 a1 a3 a0 a1 a2 a3", 1},
                 {"a500 a501 + a1 a0 a2", 0},
                 {"a7 a8 a3000000000 a3000000001 a900000000 a900000002", 1},
                 {"A0 A1 A2 B3 B4 C0 C1", 0}});
}

TEST(UdpGaps, AMessageThatCannotBeReadIsNotMissed) {
  expect_missed({{"a0 ?1 a2", 0},
                 {"a0 ?2 ?3 a4", 1},
                 {"a0 a2 ?1", 0},
                 {"a5 a6 a7 ?5 ?7 a8", 0},
                 {"b5 a1000 ?1001 b6 ?7 a1002 b8", 0}});
}

TEST(UdpGaps, FollowsACounterForEachSubscription) {
  expect_missed({{"A0 B0 A1 B1 B2 A3 B3", 1},
                 {"A0 A1 A2 B0 B1 B2 B3 A4", 1},
                 {"a0 b0 c0 d0 e0 f0 g0 a1 b1 c1 d1 e1 f1 g1", 0},
                 {"a0 b0 b1 a2 b2 a3 b4", 2},
                 {"b5 a1000 + b6 a1001 + b7 a1003", 1},
                 {"a100 c101 a101 c102 a102 a103 c103", 0},
                 {"-0 -1 -2 -3 -0 -4 -1 -5 -2 -7", 1}});
}

TEST(UdpGaps, FollowsOneCounterForAllSubscriptions) {
  expect_missed({{"a0 b1 a2 c3 b4 a5", 0},
                 {"A0 B1 A2 C3 B4 A5", 0},
                 {"a0 b1 a3 b4 b6", 2},
                 {"a0 b2 a3 b4 a5", 1},
                 {"a0 a1 b3 a2 b4 a5 b6", 0},
                 {"a0 b1 a2 b3 a0 b1 a2 b3 a4 b5", 0},
                 {"c0 c1 + a0 a1 a2 a3 c4 a5 c6", 0},
                 {"a0 a1 a2 + b0 b1 b2 a3 b4 a5 b6 a7", 0}});
}

/// Four subscriptions at unequal rates. Collecting begins in mid-stream, and 5% of the messages are lost.
TEST(UdpGaps, CountsRandomLossesForEachKindOfDevice) {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    const bool has_one_counter = (seed & 1) != 0;
    const bool has_one_port = (seed & 2) != 0;
    Random random(seed);
    std::vector<std::uint32_t> next(4);
    for (std::uint32_t& id : next) id = (seed & 4) != 0 ? 0 : static_cast<std::uint32_t>(random.below(3000));
    Tally tally;
    std::uint64_t lost = 0;
    for (int step = 0; step < 1008; ++step) {
      const bool is_at_an_end = step < 8 || step >= 1000;
      const std::size_t stream = is_at_an_end ? step % 4 : random.below(1 + random.below(4));
      const std::uint32_t id = next[has_one_counter ? 0 : stream]++;
      if (!is_at_an_end && random.below(20) == 0) {
        ++lost;
        continue;
      }
      const auto port = static_cast<std::uint16_t>(has_one_port ? 0 : stream);
      tally.counter.note({}, 0, {.id = id, .port = port, .subscription = stream});
    }
    EXPECT_LE(tally.at_the_end(), lost) << seed;
    EXPECT_GE(tally.missed + (has_one_counter ? 0 : 3), lost) << seed;
  }
}

TEST(UdpGaps, WaitsForLateMessagesAndKeepsPublishersApart) {
  Tally tally;
  tally.counter.note({0, 1}, 1, {.id = 0});
  tally.counter.note({0, 1}, 2, {.id = 1});
  tally.counter.note({0, 2}, 1, {.id = 1});
  tally.counter.note({0, 1}, 1, {.id = 2});
  tally.counter.settle(TimePoint() + kReorderTime - 1ms);
  EXPECT_EQ(tally.missed, 0);
  tally.counter.settle(TimePoint() + kReorderTime);
  EXPECT_EQ(tally.missed, 1);
}

TEST(UdpGaps, StaysBoundedWithoutLosingCount) {
  Tally tally;
  for (std::uint32_t id = 0; id <= 6000; id += 2) tally.counter.note({}, 0, {.id = id});
  EXPECT_LT(tally.counter.size(), 1100);
  for (std::uint32_t i = 0; i < 1000; ++i) tally.counter.note({}, 1, {.id = i << 20, .subscription = i});
  EXPECT_LT(tally.counter.size(), 1700);
  for (std::uint32_t publisher = 2; publisher < 2002; ++publisher) {
    for (const std::uint32_t id : {0U, 2U}) tally.counter.note({}, publisher, {.id = id});
  }
  EXPECT_LE(tally.counter.size(), 5000);
  EXPECT_EQ(tally.at_the_end(), 3000 + 2000);
}

}  // namespace
}  // namespace hello::server::udp_notif
