#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "collector/udp_notif/aging_map.hpp"
#include "collector/udp_notif/segments.hpp"
#include "collector/udp_notif/source.hpp"

namespace hello::server::udp_notif {

/// The source port is part of it, because some devices number each subscription from 0 on a port of its own.
struct MessageKey {
  Source source;
  std::uint32_t publisher_id = 0;
  std::uint32_t message_id = 0;

  std::strong_ordering operator<=>(const MessageKey&) const = default;
};

/// Datagrams that the reassembler is done with.
struct Message {
  enum class State : std::uint8_t {
    kWhole,
    kDuplicate,   ///< Segments that had come before.
    kIncomplete,  ///< Its time ran out, or another message came with its key.
    kEvicted,     ///< It was the oldest unfinished message when memory ran out.
    kTooLarge,
  };

  State state = State::kWhole;
  MessageKey key;
  Format format;
  std::size_t datagrams = 1;
  TimePoint began;        ///< When the first of them came.
  std::string_view body;  ///< Of a whole message. It lasts only for the call that delivers it.
};

/// Joins segments, in any order, into messages. It has no clock or socket. Each datagram that is added is
/// reported in exactly one `Message`.
///
/// Some devices use one key for several messages in a row, so a segment is a repeat only if its bytes are the
/// same too.
///
/// Some flag the last segment in the top bit of its field, and number the segments in the other fifteen. That
/// is recognised from a message's first two segments, and remembered once such a message is complete. A
/// sender may go back to the standard with any message.
class Reassembler {
 public:
  /// How long a message may take from its first segment, and how long its segments are then remembered.
  static constexpr Duration kTimeout = std::chrono::seconds(10);

  struct Limits {
    std::size_t message_size;
    std::size_t memory_size;
  };

  /// `on_message` must not call the reassembler.
  Reassembler(Limits limits, std::function<void(const Message&)> on_message)
      : limits_(limits), on_message_(std::move(on_message)) {}

  /// `now` must never go back.
  void add(const Source& source, const Datagram& datagram, TimePoint now);

  /// Gives up the messages whose time is over. kNever gives up all.
  void expire(TimePoint now);

  /// When the oldest unfinished message began, or kNever.
  TimePoint oldest() const { return unfinished_.empty() ? kNever : unfinished_.oldest().second.began; }

  /// Within the limit, between calls. It leaves out two buffers of at most 512 KiB that are kept for reuse.
  std::size_t memory_size() const { return memory_size_; }

 private:
  struct Assembly {
    Segments segments;
    TimePoint began;
    bool uses_top_bit = false;
    std::size_t counted_size = 0;  ///< Its part of `memory_size_`.
  };
  using Assemblies = AgingMap<MessageKey, Assembly>;

  struct Finished {
    std::vector<std::uint64_t> digests;
    bool was_in_order = false;
    TimePoint time;
  };

  bool uses_top_bit(const MessageKey& key, const Datagram& segment);
  bool ends_short(const MessageKey& key, const Segments& segments);
  void add_segment(const MessageKey& key, Datagram segment, TimePoint now);
  void add_lookalike(const MessageKey& key, const Datagram& segment, std::uint64_t digest, TimePoint now);
  Assembly& begin_message(const MessageKey& key, const Datagram& segment, std::uint64_t digest,
                          TimePoint now);
  void store(Assembly& assembly, const Datagram& segment, std::uint64_t digest);
  void finish(const MessageKey& key, TimePoint now);
  /// For an unfinished message that will get no more segments.
  void conclude(MessageKey key, TimePoint now);
  void give_up(Assemblies& assemblies, MessageKey key, Message::State state);
  void forget(const MessageKey& key);
  void keep_within_limit();

  Limits limits_;
  std::function<void(const Message&)> on_message_;
  Assemblies unfinished_;
  AgingMap<MessageKey, Finished> finished_;
  /// Segments that equal those of a finished message. They are late repeats, unless a new message with that
  /// key turns out to begin with the same bytes.
  Assemblies lookalikes_;
  AgingMap<MessageKey, std::size_t> top_bit_senders_;  ///< With message id 0. The size of a full segment.
  std::size_t memory_size_ = 0;
  Segments spare_;
  std::string joined_;
};

}  // namespace hello::server::udp_notif
