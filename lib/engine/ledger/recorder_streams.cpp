// How the messages of streams are recorded. The declarations are in recorder.hpp.

#include <cmath>
#include <utility>

#include "engine/ledger/recorder.hpp"

namespace hello::load {

void Recorder::stream_began() {
  if (!result_.messages) result_.messages.emplace();
}

void Recorder::stream_advanced(const Request& request, Stream& stream, std::uint32_t messages,
                               std::uint32_t with_text, std::size_t bytes, TimePoint now) {
  const bool is_in_window = now >= phases_.window().start && now < phases_.window().end;
  if (is_in_window) stream.bytes_in_window += bytes;
  if (messages == 0) return;
  intervals_.at(now).messages += messages;
  messages_so_far.add(messages);
  // While messages flow, the failures of other streams do not mean that every request fails.
  failing_.succeeded(now, now);
  const bool counts = reaches_window(request, now);
  if (is_in_window) result_.messages->received += messages;
  const TimePoint previous = std::exchange(stream.last_message, now);
  if (counts) {
    if (previous == kNever) {
      result_.first_message.record(now - request.due);
    } else {
      result_.gap.record(now - previous);
      longest_gap_ = std::max(longest_gap_, std::optional(now - previous));
    }
    result_.gap.record(Duration::zero(), messages - 1);
  }
  if (with_text == 0) return;
  if (stream.first_text == kNever) {
    stream.first_text = now;
    if (counts) result_.first_token.record(now - request.due);
  }
  stream.last_text = now;
  stream.texts += with_text;
  if (is_in_window) stream.texts_in_window += with_text;
}

void Recorder::stream_completed(const Request& request, const Stream& stream,
                                std::optional<std::uint64_t> tokens, std::uint64_t hidden_tokens,
                                TimePoint now) {
  if (!reaches_window(request, now)) return;
  longest_stream_ = std::max(longest_stream_, std::optional(now - request.due));
  if (stream.texts == 0) return;
  const std::uint64_t written = tokens.value_or(stream.texts);
  const std::uint64_t shown = written - hidden_tokens;
  // An answer in a single event says nothing about the pace.
  if (shown > 1 && stream.texts > 1)
    result_.per_token.record((stream.last_text - stream.first_text) / static_cast<std::int64_t>(shown - 1));
  // A stream that lies across an end of the window counts by the share of its messages that came inside.
  const double share = static_cast<double>(stream.texts_in_window) / static_cast<double>(stream.texts);
  const auto inside = static_cast<std::uint64_t>(std::llround(static_cast<double>(written) * share));
  if (!result_.tokens) result_.tokens.emplace();
  result_.tokens->output += inside;
  if (!tokens) result_.tokens->counted_as_events += inside;
}

void Recorder::stream_fell_silent(const Request& request, const Stream& stream, TimePoint now) {
  if (!reaches_window(request, now)) return;
  if (stream.last_message == kNever) {
    result_.first_message.record(now - request.due);
  } else {
    result_.gap.record(now - stream.last_message);
  }
  if (stream.awaits_text && stream.first_text == kNever) result_.first_token.record(now - request.due);
}

void Recorder::left_open(const Request& request, const Stream& stream, bool is_valid, TimePoint now) {
  if (!reaches_window(request, now)) return;
  ++result_.messages->left_open;
  // The wait that was cut off would have been longer still, so it matters only if it is already the longest.
  if (stream.last_message == kNever || (longest_gap_ && now - stream.last_message > *longest_gap_))
    stream_fell_silent(request, stream, now);
  if (longest_stream_ && now - request.due > *longest_stream_) {
    record_latency(request, now);
  } else {
    result_.first_byte.record(request.first_byte - request.due);
    if (result_.open_loop) result_.send_delay.record(request.sent - request.due);
  }
  if (!is_valid) return;
  valid_so_far.add();
  outages_.succeeded(request.sent, now);
  ++result_.requests.valid;
  result_.requests.resent += request.resends;
  result_.traffic.payload_received += stream.bytes_in_window;
  ++statuses_[request.status];
  if (stats::Step* step = step_of(request)) ++step->requests.valid;
  last_answer_ = std::max(last_answer_, std::optional(now));
}

}  // namespace hello::load
