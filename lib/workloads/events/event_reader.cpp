#include "workloads/events/event_reader.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "base/text.hpp"

namespace hello::load {
namespace {

/// A number this large is taken for a Unix time, which may skip and repeat.
constexpr std::uint64_t kSmallestTimestamp = 1'000'000'000;

std::string describe_count(std::uint64_t messages) {
  return format_count(messages) + (messages == 1 ? " message" : " messages");
}

}  // namespace

Expectation event_stream_expectation(const StatusSet& statuses) {
  return {.statuses = statuses, .headers = {{"Content-Type", "text/event-stream"}}};
}

void EventReader::reset() {
  parser_ = {};
  ids_ = MessageSequence(id_rule_ == EventIds::kConsecutive ? MessageSequence::Gaps::kFail
                                                            : MessageSequence::Gaps::kPass);
  sequence_ = {};
  messages_ = last_timestamp_ = 0;
  last_event_hash_.reset();
  break_.reset();
}

StreamReader::Found EventReader::read(std::string_view piece) {
  Found found;
  while (!break_) {
    const std::optional<EventParser::Event> event = parser_.next(piece);
    if (!event) break;
    if (event->id && id_rule_ != EventIds::kAny) check_id(*event->id, event->data.value_or(""));
    if (event->data && !break_) read_event(*event, found);
    // After a fault in the numbers, such as a duplicate, one message too many is no news.
    if (expected_messages_ && messages_ + found.messages > *expected_messages_ && !ids_.fault() &&
        !sequence_.fault())
      break_off("body_mismatch", describe_count(*expected_messages_), "more than that");
  }
  if (!parser_.error().empty()) break_off("malformed", "a well-formed event stream", parser_.error());
  messages_ += found.messages;
  found.is_broken = break_.has_value();
  return found;
}

void EventReader::check_id(std::string_view id, std::string_view data) {
  const std::optional<std::uint64_t> number = to_unsigned(id);
  if (number && (*number < kSmallestTimestamp || id_rule_ == EventIds::kConsecutive))
    return ids_.add(*number);
  if (id.empty()) return;
  if (number && *number < last_timestamp_) {
    return break_off("out_of_order", "ids that do not go back",
                     fmt::format("id {} after {}", *number, last_timestamp_));
  }
  if (number) last_timestamp_ = *number;
  const std::hash<std::string_view> hash;
  const std::size_t event_hash = hash(id) * 31 + hash(data);
  if (std::exchange(last_event_hash_, event_hash) == event_hash)
    break_off("duplicate", "each event once", fmt::format("the event with id '{}' twice", id.substr(0, 100)));
}

void EventReader::break_off(std::string_view cause, std::string expected, std::string got) {
  if (!break_) break_ = CheckFailure{cause, {std::move(expected), std::move(got)}};
}

std::optional<CheckFailure> EventReader::fault(bool has_ended) const {
  if (auto in_ids = ids_.fault()) return in_ids;
  if (auto in_numbers = sequence_.fault()) return in_numbers;
  if (break_ || !has_ended) return break_;
  if (parser_.is_inside_event()) {
    return CheckFailure{
        "truncated",
        {"whole events", "a stream that ended inside an event, after " + describe_count(messages_)}};
  }
  if (auto at_end = fault_at_end()) return at_end;
  if (messages_ >= expected_messages_.value_or(1)) return std::nullopt;
  return CheckFailure{"missing",
                      {expected_messages_ ? describe_count(*expected_messages_) : "at least one message",
                       "a stream that ended after " + describe_count(messages_)}};
}

}  // namespace hello::load
