#include "ws/reply_matcher.hpp"

#include <fmt/format.h>

#include <bit>
#include <functional>
#include <utility>

#include "base/text.hpp"

namespace hello::http::ws {
namespace {

constexpr std::size_t kStampSize = 8;

/// Stamps are random, so one that differs from a message's in this few bits is that one, damaged.
constexpr int kMostFlippedBits = 4;

/// How many stamps are remembered: of echoes, beyond the number in flight, and of messages given up.
constexpr std::size_t kRecentStamps = 16;
constexpr std::size_t kLostStamps = 4096;

const Failure kOutOfOrder{"out_of_order", "the echo came after that of a later message"};
const Failure kDuplicate{"duplicate", "a reply came twice"};
const Failure kEchoedAsText{"body_mismatch", "a binary message came back as text"};
const Failure kEchoedAsBinary{"body_mismatch", "a text message came back as binary"};

std::uint64_t stamp_of(const Body& body) {
  const std::uint64_t offset = body.size() - std::min<std::uint64_t>(body.size(), kStampSize);
  std::array<char, kStampSize> stamp{};
  if (const std::string_view tail = body.piece(offset); tail.size() == kStampSize) [[likely]] {
    std::memcpy(stamp.data(), tail.data(), kStampSize);
  } else {
    put(stamp.data(), body.excerpt(offset, kStampSize));
  }
  return std::bit_cast<std::uint64_t>(stamp);
}

/// Stands in for the stamp of a reply that is no echo. It reads only the start, to keep large replies cheap.
std::uint64_t fingerprint_of(std::string_view reply) {
  return std::hash<std::string_view>()(reply.substr(0, kKiB)) + reply.size();
}

}  // namespace

void ReplyMatcher::on_written(Call& call) {
  const bool is_echoed = settings_.pairing == ClientSettings::Pairing::kEcho;
  awaited_.push_back({&call, is_echoed ? stamp_of(call.request().body) : 0, written_++});
}

void ReplyMatcher::on_message(const Message& message, TimePoint first_byte, TimePoint now) {
  if (settings_.pairing == ClientSettings::Pairing::kOrder)
    return on_message_in_order(message, first_byte, now);
  const std::uint64_t stamp = stamp_of(Body(message.payload));
  if (awaited_.empty() || awaited_.front().stamp != stamp) [[unlikely]] {
    if (settings_.is_ignored && settings_.is_ignored(message.payload)) return;
    return on_unexpected(message, stamp, first_byte, now);
  }
  const Sent sent = awaited_.front();
  awaited_.pop_front();
  answer(sent, message, first_byte, now);
  check_echo(sent, message);
}

void ReplyMatcher::on_message_in_order(const Message& message, TimePoint first_byte, TimePoint now) {
  if (settings_.is_ignored && settings_.is_ignored(message.payload)) return;
  const std::uint64_t fingerprint = fingerprint_of(message.payload);
  if (awaited_.empty()) {
    if (replies_ > 0 && fingerprint == answered_.stamp) on_duplicate(fingerprint);
    return on_stray(message, first_byte, now);
  }
  Sent sent = awaited_.front();
  awaited_.pop_front();
  sent.stamp = fingerprint;
  answer(sent, message, first_byte, now);
}

void ReplyMatcher::answer(const Sent& sent, const Message& message, TimePoint first_byte, TimePoint now) {
  settle();
  ++replies_;
  answered_ = {sent.call, sent.stamp, now};
  sent.call->on_status(0, first_byte);
  sent.call->on_body(message.payload);
}

/// Finds the faults of an echo that the call cannot see in its bytes.
void ReplyMatcher::check_echo(const Sent& sent, const Message& message) {
  if (recent_stamps_.size() >= kRecentStamps + awaited_.size()) recent_stamps_.pop_front();
  recent_stamps_.push_back(sent.stamp);
  if (sent.got_stray) [[unlikely]] {
    strays_ = Strays::kUnasked;
    ++settings_.unasked_messages;
  }

  if (message.opcode != settings_.message_type) [[unlikely]] {
    answered_.failure = message.opcode == Opcode::kText ? &kEchoedAsText : &kEchoedAsBinary;
  } else if (sent.overtaken && sent.call->request().body == Body(message.payload)) {
    answered_.failure = &kOutOfOrder;
  }
}

void ReplyMatcher::settle() {
  Call* call = std::exchange(answered_.call, nullptr);
  if (call == nullptr) return;
  if (answered_.failure != nullptr) return call->on_failure(*answered_.failure);
  call->on_complete({answered_.time, call->request().body.size()});
}

void ReplyMatcher::on_unexpected(const Message& message, std::uint64_t stamp, TimePoint first_byte,
                                 TimePoint now) {
  std::optional<Sent> sent = take_match(stamp, 0);
  if (!sent) {
    if (std::erase(lost_stamps_, stamp) > 0) {
      if (strays_ == Strays::kWrongReplies) strays_ = Strays::kUnasked;
      return;
    }
    for (std::size_t i = 0; i < recent_stamps_.size(); ++i) {
      if (recent_stamps_[i] == stamp) return on_duplicate(stamp);
    }
    if (message.payload.size() >= kStampSize) sent = take_match(stamp, kMostFlippedBits);
  }
  if (!sent) return on_stray(message, first_byte, now);
  answer(*sent, message, first_byte, now);
  check_echo(*sent, message);
}

std::optional<ReplyMatcher::Sent> ReplyMatcher::take_match(std::uint64_t stamp, int flipped_bits) {
  const auto matches = [&](const Sent& sent) { return std::popcount(sent.stamp ^ stamp) <= flipped_bits; };
  if (const auto found = std::ranges::find_if(overtaken_, matches); found != overtaken_.end()) {
    const Sent sent = *found;
    overtaken_.erase(found);
    return sent;
  }
  std::size_t position = 0;
  while (position < awaited_.size() && !matches(awaited_[position])) ++position;
  if (position == awaited_.size()) return std::nullopt;
  for (; position > 0; --position, awaited_.pop_front()) {
    Sent& passed = overtaken_.emplace_back(awaited_.front());
    passed.overtaken = true;
    if (passed.doubted_at == 0) passed.doubted_at = next_review_;
  }
  const Sent sent = awaited_.front();
  awaited_.pop_front();
  return sent;
}

void ReplyMatcher::on_duplicate(std::uint64_t stamp) {
  if (answered_.call != nullptr && answered_.stamp == stamp && answered_.failure == nullptr) {
    answered_.failure = &kDuplicate;
  } else {
    owner_.on_fault(kDuplicate);
  }
}

void ReplyMatcher::on_stray(const Message& message, TimePoint first_byte, TimePoint now) {
  std::size_t position = 0;
  while (position < awaited_.size() && awaited_[position].got_stray) ++position;
  if (position == awaited_.size() || strays_ == Strays::kUnasked) {
    // What comes before the connection's first message is a greeting.
    if (written_ > 0) ++settings_.unasked_messages;
    return;
  }
  // A stamp that is cut short says little, so there the size must do.
  const std::uint64_t size = awaited_.front().call->request().body.size();
  const bool is_damaged_echo = size < kStampSize && size == message.payload.size();
  if (position == 0 && (strays_ == Strays::kWrongReplies || is_damaged_echo)) {
    const Sent sent = awaited_.front();
    awaited_.pop_front();
    if (!is_damaged_echo) ignore_late_echo(sent.stamp);
    return answer(sent, message, first_byte, now);
  }
  awaited_[position].got_stray = true;
  awaited_[position].doubted_at = next_review_;
  last_stray_ = fmt::format("{} '{}'", format_size(message.payload.size()), printable(message.payload, 60));
}

bool ReplyMatcher::review(TimePoint now) {
  const auto is_overdue = [this](const Sent& sent) {
    return sent.doubted_at != 0 && sent.doubted_at < next_review_;
  };
  for (const Sent& sent : overtaken_) {
    if (is_overdue(sent)) sent.call->on_failure(lose(sent, now));
  }
  std::erase_if(overtaken_, is_overdue);
  for (; !awaited_.empty() && is_overdue(awaited_.front()); awaited_.pop_front())
    awaited_.front().call->on_failure(lose(awaited_.front(), now));
  ++next_review_;

  const std::uint64_t written_long_ago = std::exchange(written_before_review_, written_);
  const bool is_silent = !awaited_.empty() && awaited_.front().number < written_long_ago;
  const bool wants_ping = settings_.pairing == ClientSettings::Pairing::kEcho && is_silent &&
                          read_by_server_ == written_before_ping_ && read_by_server_ < written_;
  if (wants_ping) written_before_ping_ = written_;
  return wants_ping;
}

Failure ReplyMatcher::lose(const Sent& sent, TimePoint now) {
  ignore_late_echo(sent.stamp);
  ++replies_;
  sent.call->on_status(0, now);  // The server is there, so this is no outage.
  if (!sent.got_stray) {
    return {"missing", fmt::format("no echo, although the server answered a later {}",
                                   sent.overtaken ? "message" : "ping")};
  }
  if (strays_ == Strays::kUnknown) strays_ = Strays::kWrongReplies;
  return {"body_mismatch",
          fmt::format("no echo, but {}; if that came unasked, see --ignore_messages", last_stray_)};
}

void ReplyMatcher::ignore_late_echo(std::uint64_t stamp) {
  if (lost_stamps_.size() == kLostStamps)
    lost_stamps_.erase(lost_stamps_.begin(), lost_stamps_.begin() + kLostStamps / 2);
  lost_stamps_.push_back(stamp);
}

std::optional<Failure> ReplyMatcher::give_up(const Call& call, TimePoint now) {
  std::optional<Sent> sent;
  if (const auto found = std::ranges::find(overtaken_, &call, &Sent::call); found != overtaken_.end()) {
    sent = *found;
    overtaken_.erase(found);
  } else if (!awaited_.empty() && awaited_.front().call == &call &&
             (awaited_.front().got_stray || awaited_.front().number < read_by_server_)) {
    sent = awaited_.front();
    awaited_.pop_front();
  }
  return sent ? std::optional(lose(*sent, now)) : std::nullopt;
}

bool ReplyMatcher::fail_answered(const Failure& failure) {
  Call* call = std::exchange(answered_.call, nullptr);
  if (call != nullptr) call->on_failure(failure);
  return call != nullptr;
}

void ReplyMatcher::fail_all(const Failure& first, const Failure& rest, const Call* cancelled, TimePoint now) {
  if (answered_.call == cancelled) answered_.call = nullptr;
  settle();
  for (const Sent& sent : std::exchange(overtaken_, {})) {
    if (sent.call != cancelled) sent.call->on_failure(lose(sent, now));
  }
  for (const Failure* failure = &first; !awaited_.empty(); awaited_.pop_front(), failure = &rest) {
    if (awaited_.front().call != cancelled) awaited_.front().call->on_failure(*failure);
  }
}

}  // namespace hello::http::ws
