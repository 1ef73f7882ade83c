#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "collector/udp_notif/reassembler.hpp"

namespace hello::server::udp_notif {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using State = Message::State;

class UdpReassembler : public testing::Test {
 protected:
  /// A payload that ends in a full stop is the last.
  void add(int number, std::string_view payload, const MessageKey& key = {}) {
    add_field(2 * number + (payload.ends_with('.') ? 1 : 0), payload, key);
  }

  /// With the 16 bits of the segmentation option.
  void add_field(int field, std::string_view payload, const MessageKey& key) {
    reassembler_.add(key.source,
                     {.format = {.media_type = 1},
                      .publisher_id = key.publisher_id,
                      .message_id = key.message_id,
                      .is_segment = true,
                      .segment_number = static_cast<std::uint16_t>(field / 2),
                      .is_last = field % 2 != 0,
                      .payload = payload},
                     now_);
    EXPECT_LE(reassembler_.memory_size(), kLimits.memory_size);
  }

  static constexpr Reassembler::Limits kLimits{.message_size = 300'000, .memory_size = 1'000'000};
  TimePoint now_;
  std::vector<std::string> bodies_;
  std::map<State, std::size_t> lost_;
  Reassembler reassembler_{kLimits, [this](const Message& message) {
                             if (message.state == State::kWhole) {
                               bodies_.emplace_back(message.body);
                             } else {
                               lost_[message.state] += message.datagrams;
                             }
                           }};
};

TEST_F(UdpReassembler, JoinsEveryOrderWithRepeats) {
  const std::vector<std::string> parts = {"a", "", "ccc", "d."};
  std::vector<int> order = {0, 0, 1, 2, 3, 3};
  std::uint32_t messages = 0;
  do {
    for (const int number : order) add(number, parts[number], {.message_id = messages});
    ++messages;
  } while (std::next_permutation(order.begin(), order.end()));
  reassembler_.expire(now_ + 1s);
  EXPECT_EQ(bodies_, std::vector<std::string>(messages, "acccd."));
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kDuplicate, 2 * messages)));
}

TEST_F(UdpReassembler, KeepsAddressesPortsPublishersAndIdsApart) {
  const std::vector<MessageKey> keys = {
      {}, {.source = {.address = {0, 1}}}, {.source = {.port = 1}}, {.publisher_id = 1}, {.message_id = 1}};
  for (std::size_t i = 0; i < keys.size(); ++i) add(0, std::to_string(i), keys[i]);
  for (std::size_t i = 0; i < keys.size(); ++i) add(1, std::to_string(i) + ".", keys[i]);
  EXPECT_THAT(bodies_, ElementsAre("00.", "11.", "22.", "33.", "44."));
}

TEST_F(UdpReassembler, TellsAReusedIdFromARepeatedMessage) {
  for (const std::string_view message : {"ab.", "ab.", "xb.", "xy."}) {
    for (int number = 0; number < 3; ++number) add(number, message.substr(number, 1));
  }
  EXPECT_THAT(bodies_, ElementsAre("ab.", "xb.", "xy."));
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kDuplicate, 3)));
}

TEST_F(UdpReassembler, DoesNotJoinALateRepeatToTheNextMessageWithItsId) {
  add(0, "a");
  add(1, "a.");
  add(1, "a.");
  add(1, "b.");
  add(1, "a.");
  add(0, "b");
  add(0, "b");
  add(1, "c.");
  add(0, "c");
  EXPECT_THAT(bodies_, ElementsAre("aa.", "bb.", "cc."));
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kDuplicate, 3)));
}

TEST_F(UdpReassembler, ASegmentThatContradictsAMessageBeginsAnother) {
  add(0, "a");
  add(2, "a.");
  add(0, "b");  // Other bytes.
  add(3, "b");
  add(1, "c.");  // An end before a later segment.
  add(2, "d.");  // A segment after the end.
  add(0, "d");
  add(1, "d");
  EXPECT_THAT(bodies_, ElementsAre("ddd."));
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kIncomplete, 5)));
}

TEST_F(UdpReassembler, TakesALastSegmentThatIsFlaggedInTheTopBit) {
  std::uint16_t port = 0;
  for (const std::vector<int>& fields : {std::vector{0x8000}, {0, 0x8001}, {0x8001, 0}, {0, 1, 2, 0x8003}}) {
    const MessageKey key{.source = {.port = ++port}};
    for (const int field : fields) add_field(field, std::to_string(field % 0x8000), key);
  }
  // A sender that is known for it may send in any order.
  for (const int field : {1, 2, 0x8003, 0})
    add_field(field, std::to_string(field % 0x8000), {.source = {.port = port}, .message_id = 1});
  EXPECT_THAT(bodies_, ElementsAre("0", "01", "01", "0123", "0123"));
  EXPECT_THAT(lost_, IsEmpty());
}

TEST_F(UdpReassembler, ASenderMayAlternateBetweenTheTopBitAndTheStandard) {
  std::vector<std::string> sent;
  const auto send = [&](const std::vector<std::pair<int, std::string>>& segments, const std::string& body) {
    const MessageKey key{.message_id = static_cast<std::uint32_t>(sent.size())};
    for (const auto& [field, payload] : segments) add_field(field, payload, key);
    sent.push_back(body);
  };
  const auto send_by_top_bit = [&] { send({{0, "aa"}, {1, "bb"}, {0x8002, "c"}}, "aabbc"); };
  send_by_top_bit();
  send({{0, "dd"}, {3, "e"}, {3, "e"}}, "dde");
  send_by_top_bit();
  send({{1, "f"}}, "f");
  send_by_top_bit();
  send({{5, "i"}, {0, "gg"}, {2, "hh"}}, "gghhi");
  send_by_top_bit();
  // These begin as a whole message of the standard would.
  send({{0, "jj"}, {3, "mm"}, {1, "kk"}, {2, "ll"}, {0x8004, "n"}}, "jjkkllmmn");
  EXPECT_EQ(bodies_, sent);
  send({{0, "oo"}, {3, "pp"}}, "oopp");
  reassembler_.expire(kNever);
  EXPECT_EQ(bodies_, sent);
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kDuplicate, 1)));
  EXPECT_EQ(reassembler_.memory_size(), 0);
}

TEST_F(UdpReassembler, AWholeMessageWithAReusedIdIsNotTakenForASecondSegment) {
  add(0, "<envelope>cut");
  add(0, "<envelope>whole.");
  EXPECT_THAT(bodies_, ElementsAre("<envelope>whole."));
}

TEST_F(UdpReassembler, GivesUpTenSecondsAfterTheFirstSegment) {
  add(0, "a");
  now_ += 9s;
  add(1, "b");
  reassembler_.expire(now_ + 999ms);
  EXPECT_THAT(lost_, IsEmpty());
  EXPECT_EQ(reassembler_.oldest(), TimePoint());
  reassembler_.expire(now_ + 1s);
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kIncomplete, 2)));
  EXPECT_EQ(reassembler_.memory_size(), 0);
  EXPECT_EQ(reassembler_.oldest(), kNever);
}

TEST_F(UdpReassembler, TakesTheMostSegmentsThatCanBeNumbered) {
  add(32767, ".");
  for (int number = 32766; number >= 0; --number) add(number, number == 0 ? "a" : "b");
  EXPECT_THAT(bodies_, ElementsAre("a" + std::string(32766, 'b') + "."));
}

TEST_F(UdpReassembler, RefusesAMessageOneByteOverTheLimit) {
  for (const std::string_view last : {".", "x."}) {
    const MessageKey key{.message_id = static_cast<std::uint32_t>(last.size())};
    add(0, std::string(kLimits.message_size - 1, 'x'), key);
    add(1, last, key);
  }
  EXPECT_THAT(bodies_, ElementsAre(testing::SizeIs(kLimits.message_size)));
  EXPECT_THAT(lost_, ElementsAre(Pair(State::kTooLarge, 2)));
}

TEST_F(UdpReassembler, EvictsTheOldestAndStillJoinsNewMessages) {
  for (std::uint32_t id = 0; id < 3000; ++id)
    add(id % 100 == 0 ? 32767 : 0, std::string(1000, 'x'), {.message_id = id});
  add(1, ".", {.message_id = 2999});
  add(1, ".", {.message_id = 1});
  EXPECT_EQ(bodies_.size(), 1);
  reassembler_.expire(kNever);
  EXPECT_GT(lost_[State::kEvicted], 2000);
  EXPECT_EQ(lost_[State::kEvicted] + lost_[State::kIncomplete], 3000);
  EXPECT_EQ(reassembler_.memory_size(), 0);
}

}  // namespace
}  // namespace hello::server::udp_notif
