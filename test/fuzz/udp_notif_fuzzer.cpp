#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>

#include "collector/udp_notif/gap_counter.hpp"
#include "collector/udp_notif/reassembler.hpp"

namespace {

using namespace hello;
using namespace hello::server::udp_notif;

constexpr Reassembler::Limits kLimits{.message_size = 100, .memory_size = 3000};
constexpr std::size_t kGapCounterSize = 60;

void require(bool holds) {
  if (!holds) std::abort();
}

/// The payloads that were sent with one key, by segment number and whether they are last.
using Sent = std::map<std::pair<std::size_t, bool>, std::set<std::string>>;

/// Whether `body` is made of segments 0 to `count` - 1, each as it was sent at some time.
bool can_be_joined(std::string_view body, std::size_t count, Sent& sent) {
  std::set<std::size_t> offsets{0};
  for (std::size_t number = 0; number < count; ++number) {
    std::set<std::size_t> next;
    for (const std::string& payload : sent[{number, number + 1 == count}]) {
      for (const std::size_t offset : offsets) {
        if (body.substr(offset).starts_with(payload)) next.insert(offset + payload.size());
      }
    }
    offsets = std::move(next);
  }
  return offsets.contains(body.size());
}

/// Gives a payload a good header with few distinct keys, so that segments meet.
std::string framed(std::uint8_t ids, std::uint8_t segment, std::string_view payload) {
  std::string bytes("\x21\x10\0\0\0\0\0\0\0\0\0\0\1\4\0\0", 16);
  bytes[3] = static_cast<char>(16 + payload.size());
  bytes[7] = static_cast<char>(ids >> 7);
  bytes[11] = static_cast<char>(ids & 15);
  bytes[15] = static_cast<char>(segment);
  return bytes.append(payload);
}

}  // namespace

/// The input is a row of datagrams. Each has four bytes in front: its size, its time, port and framing, its
/// ids, and its segment number.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::map<MessageKey, Sent> sent;
  std::size_t unreported = 0;
  TimePoint now;
  GapCounter gaps([](const Address&, std::uint32_t, std::uint64_t count) { require(count < 1U << 31); },
                  kGapCounterSize);
  Reassembler reassembler(kLimits, [&](const Message& message) {
    require(message.datagrams > 0 && message.datagrams <= unreported);
    unreported -= message.datagrams;
    const bool is_whole = message.state == Message::State::kWhole;
    require(message.body.size() <= kLimits.message_size);
    require(!is_whole || can_be_joined(message.body, message.datagrams, sent[message.key]));
    gaps.note({}, message.key.publisher_id,
              {message.key.message_id, message.key.source.port, is_whole, message.body.size() % 4, now});
    require(gaps.size() <= kGapCounterSize);
  });

  for (std::size_t at = 0; at + 4 <= size;) {
    const std::uint8_t* const control = data + at;
    const std::string_view rest(reinterpret_cast<const char*>(control) + 4, size - at - 4);
    const std::string_view piece = rest.substr(0, control[0] % 128U);
    at += 4 + piece.size();
    now += std::chrono::seconds(control[1] >> 4);
    const Source source{.port = static_cast<std::uint16_t>(control[1] & 1)};
    const std::string bytes =
        (control[1] & 2) != 0 ? std::string(piece) : framed(control[2], control[3], piece);
    Datagram datagram;
    if (!parse_datagram(bytes, datagram).empty()) continue;
    Sent& of_key = sent[{source, datagram.publisher_id, datagram.message_id}];
    of_key[{datagram.segment_number, datagram.is_last}].emplace(datagram.payload);
    // As a device means it that flags its last segment in the top bit.
    const std::size_t field = datagram.segment_number * 2U + (datagram.is_last ? 1U : 0U);
    of_key[{field % 0x8000, field >= 0x8000}].emplace(datagram.payload);
    ++unreported;
    reassembler.add(source, datagram, now);
    require(reassembler.memory_size() <= kLimits.memory_size);
    gaps.settle(std::min(now, reassembler.oldest()));
  }
  reassembler.expire(kNever);
  require(unreported == 0 && reassembler.memory_size() == 0);
  return 0;
}
