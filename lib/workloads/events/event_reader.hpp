#pragma once

#include "workloads/events/event_parser.hpp"
#include "workloads/http/message_sequence.hpp"
#include "workloads/http/stream_reader.hpp"

namespace hello::load {

/// What makes a response an event stream, whatever else is expected of it.
Expectation event_stream_expectation(const StatusSet& statuses);

/// What is asked of the ids that are whole numbers. Unless it is `kAny`, no event may come twice.
enum class EventIds : std::uint8_t { kRising, kConsecutive, kAny };

/// Checks a stream of Server-Sent Events: their form, their ids and their number.
class EventReader : public StreamReader {
 public:
  /// Without `expected_messages`, a stream needs one message or more.
  explicit EventReader(std::optional<std::uint64_t> expected_messages, EventIds ids = EventIds::kRising)
      : expected_messages_(expected_messages), id_rule_(ids) {
    EventReader::reset();
  }
  virtual ~EventReader() = default;

  /// Starts on a new stream.
  virtual void reset();

  Found read(std::string_view piece) final;
  std::optional<CheckFailure> fault(bool has_ended) const final;
  /// A stream that still owes messages cannot be valid yet.
  bool must_end() const override { return messages_ < expected_messages_.value_or(0); }

 protected:
  /// Adds what an event with data holds to `found`. By default each is a message.
  virtual void read_event(const EventParser::Event& /*event*/, Found& found) { ++found.messages; }
  /// What is wrong with a stream that has ended with no other fault.
  virtual std::optional<CheckFailure> fault_at_end() const { return std::nullopt; }

  /// Makes this the stream's fault, and ends the reading.
  void break_off(std::string_view cause, std::string expected, std::string got);
  /// For numbers in the events' data, which count up by one.
  MessageSequence& sequence() { return sequence_; }

 private:
  void check_id(std::string_view id, std::string_view data);

  std::optional<std::uint64_t> expected_messages_;
  EventIds id_rule_;
  EventParser parser_;
  MessageSequence ids_;
  MessageSequence sequence_;
  std::uint64_t messages_ = 0;
  // For ids that are no counter.
  std::uint64_t last_timestamp_ = 0;
  std::optional<std::size_t> last_event_hash_;
  std::optional<CheckFailure> break_;
};

}  // namespace hello::load
