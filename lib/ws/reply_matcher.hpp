#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/h1/ring.hpp"
#include "ws/client_settings.hpp"

namespace hello::http::ws {

/// Matches the messages that arrive on one WebSocket with the calls that await them, and ends those calls. It
/// is told the time, and touches no socket.
///
/// With `Pairing::kEcho`, each fault of the server fails one call and leaves the others alone. An echo that
/// is overtaken is `out_of_order` if it still comes, and `missing` if not. One that comes twice is a
/// `duplicate`. A stray, which is a message that is no echo at all, is a wrong reply unless the real echo
/// follows it. With `Pairing::kOrder`, only a copy of the last reply that comes while none is awaited is
/// known to be a `duplicate`.
class ReplyMatcher {
 public:
  ReplyMatcher(const ClientSettings& settings, ClientCodec::Owner& owner)
      : settings_(settings), owner_(owner) {}

  /// How many calls have been written and have not ended.
  std::size_t size() const {
    return awaited_.size() + overtaken_.size() + (answered_.call != nullptr ? 1 : 0);
  }
  bool awaits_reply() const { return !awaited_.empty() || !overtaken_.empty(); }
  std::uint64_t replies() const { return replies_; }

  void on_written(Call& call);
  /// The call that it answers ends only at `settle`, or at the next reply, so that a second copy of the
  /// message can still fail it.
  void on_message(const Message& message, TimePoint first_byte, TimePoint now);
  void settle();

  /// Call this at even intervals while a reply is awaited. It fails the calls that have been in doubt for two
  /// of them. Returns whether a ping should be sent, to learn if the server has read past a silent message.
  bool review(TimePoint now);
  /// The server has answered that ping.
  void on_pong() { read_by_server_ = written_before_ping_; }

  /// If there is evidence that the reply to `call` is lost rather than late: forgets the call,
  /// and returns the failure for the caller to report.
  std::optional<Failure> give_up(const Call& call, TimePoint now);

  /// The connection has ended. The oldest call fails with `first`, and the others with `rest`, but
  /// `cancelled` gets no callback.
  void fail_all(const Failure& first, const Failure& rest, const Call* cancelled, TimePoint now);
  /// Fails the call that `settle` would have ended. Returns false if there is none.
  bool fail_answered(const Failure& failure);

 private:
  struct Sent {
    Call* call = nullptr;
    std::uint64_t stamp = 0;
    std::uint64_t number = 0;      ///< Counts the connection's messages from 0.
    std::uint32_t doubted_at = 0;  ///< The first review after it was overtaken or got a stray. 0 for neither.
    bool overtaken = false;
    bool got_stray = false;  ///< A message that is no echo came in its turn.
  };

  struct Answered {
    Call* call = nullptr;
    std::uint64_t stamp = 0;
    TimePoint time;
    const Failure* failure = nullptr;
  };

  /// What the messages that are no echo have last turned out to be.
  enum class Strays : std::uint8_t { kUnknown, kWrongReplies, kUnasked };

  void on_unexpected(const Message& message, std::uint64_t stamp, TimePoint first_byte, TimePoint now);
  /// Removes the call whose stamp differs from `stamp` in at most `flipped_bits`, if there is one.
  std::optional<Sent> take_match(std::uint64_t stamp, int flipped_bits);
  void on_message_in_order(const Message& message, TimePoint first_byte, TimePoint now);
  void on_duplicate(std::uint64_t stamp);
  void on_stray(const Message& message, TimePoint first_byte, TimePoint now);
  void answer(const Sent& sent, const Message& message, TimePoint first_byte, TimePoint now);
  void check_echo(const Sent& sent, const Message& message);
  /// Gives up on the echo of a call that has left the queues, and says why.
  Failure lose(const Sent& sent, TimePoint now);
  void ignore_late_echo(std::uint64_t stamp);

  const ClientSettings& settings_;
  ClientCodec::Owner& owner_;
  Ring<Sent> awaited_;           ///< Oldest first.
  std::vector<Sent> overtaken_;  ///< The echo of a later message has come.
  Answered answered_;
  Ring<std::uint64_t> recent_stamps_;       ///< Of the last echoes, to know one that comes again.
  std::vector<std::uint64_t> lost_stamps_;  ///< Of calls that have failed, and whose echoes may yet come.
  std::string last_stray_;                  ///< Its size and start, in words.
  std::uint64_t written_ = 0;
  std::uint64_t replies_ = 0;

  // Counts of the first messages.
  std::uint64_t written_before_review_ = 0;
  std::uint64_t written_before_ping_ = 0;
  std::uint64_t read_by_server_ = 0;
  std::uint32_t next_review_ = 1;
  Strays strays_ = Strays::kUnknown;
};

}  // namespace hello::http::ws
