#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "base/clock.hpp"

namespace hello::load {

class Operation;
class Session;

/// The user wants to take a turn, as soon as the pacer allows one.
struct Send {
  /// The user is part of the way through a round of steps. At a fixed rate such users go first, so that all
  /// steps are sent from the start of the run.
  bool continues_round = false;
  /// Users of one connection can send in a single write. Those that say `kMember` are held, and the wait is
  /// part of no latency, until one says `kLastMember`.
  enum class Batch : std::uint8_t { kNone, kMember, kLastMember } batch = Batch::kNone;
};

/// The user pauses. The pause is part of no latency.
struct Wait {
  Duration time{};
  bool is_thinking = true;  ///< Otherwise it waits for the server, which is part of the round's time.
};

/// The user has nothing more to send.
struct Done {
  /// Why, if the user would have gone on but cannot, as when data has run out. It lives as long as the
  /// workload.
  std::string_view reason;
};

/// The user waits for more of something that an earlier turn began, such as a stream. That takes no turn.
struct Await {
  Operation* operation = nullptr;
};

/// Between its turns, the user has come to the end that `User::ended` tells.
struct Pass {
  bool has_failed = false;  ///< It has found a fault that no request answers for.
};

using Action = std::variant<Send, Wait, Done, Await, Pass>;

/// What a user does at once. It keeps the operations until all have ended.
struct Turn {
  /// Empty if the user has nothing to do after all. Nothing is recorded then, and `next` is called again.
  std::span<Operation* const> operations;
  /// The user's own code may have been slow, so its time is left out of the latency.
  bool restarts_clock = false;
};

/// What a user's last turn brought to an end.
enum class Ended : std::uint8_t {
  kNothing,
  kRound,
  kRoundStoppedShort,  ///< A failure kept the user from the round's later steps.
  kSetup,
  kFailedSetup,
};

/// Decides what one simulated user does. It is used by one thread.
class User {
 public:
  virtual ~User() = default;

  /// Called first. The session lasts as long as the user.
  virtual void join(Session& /*session*/) {}

  /// Called at the start, and again each time that a turn or a pause has ended.
  virtual Action next() { return Send{}; }

  /// Prepares what `next` announced, at the moment when it is due. `number` counts from 0, and no other turn
  /// of the job has it, in any thread or shard.
  virtual Turn take_turn(std::uint64_t number) = 0;

  /// In a run that counts rounds, it is called after each turn, before `next`.
  virtual Ended ended() { return Ended::kRound; }

  /// The one round that it came for is over. Returns whether it has more to do, in no round, before it is
  /// Done.
  virtual bool takes_leave() { return false; }

  /// What it was in the middle of has been cut off. It may be asked for its `next` action again.
  virtual void stop(TimePoint /*now*/) {}
};

}  // namespace hello::load
