#pragma once

#include <memory>

#include "engine/user.hpp"
#include "http/client/call.hpp"
#include "net/event_loop.hpp"

namespace hello::load {

class Session;

/// Acts for one user: starts its operations, waits out its pauses, and accounts for its setup and its rounds.
class UserAgent final {
 public:
  /// For how much longer the user is there.
  enum class Stay : std::uint8_t { kForGood, kOneRound, kThisTurn };
  enum class Outcome : std::uint8_t { kValid, kCutOff, kFailed };

  UserAgent(Session& session, std::unique_ptr<User> user);

  /// Takes another user, or none, and forgets all of the last. Nothing may be in flight.
  void act_for(std::unique_ptr<User> user);

  /// Asks the user what to do next, and tells the session.
  void take_next_action(TimePoint now);

  /// Starts the turn that the user announced. With a `failure`, its operations fail with that instead.
  void start(std::uint64_t number, TimePoint due, TimePoint now, const http::Failure* failure = nullptr);
  void on_attempt_ended(Outcome outcome, TimePoint now);
  /// Tells the operations in flight that the user is about to go.
  void wind_down();
  /// The user goes, with nothing in flight. Whatever it was in the middle of ends in the ledger.
  void leave(TimePoint now);

  /// When the user announced its next turn.
  TimePoint ready_since() const { return ready_since_; }
  bool continues_round() const { return continues_round_; }

  Stay stay = Stay::kForGood;

 private:
  enum class Stage : std::uint8_t { kInSetup, kSetupHasFailed, kBetweenRounds, kInRound, kLeaving };

  /// Counts what the turn brought to an end. Returns whether the user stays.
  bool end_turn(TimePoint now);
  bool end_stage(Ended ended, TimePoint now);
  /// For the rarer actions. Returns whether the user is to be asked for another at once.
  bool take(const Action& action, TimePoint now);
  void begin(std::span<Operation* const> operations, TimePoint due, TimePoint now,
             const http::Failure* failure);
  void pause(Wait wait, TimePoint now);

  Session& session_;
  std::unique_ptr<User> user_;
  std::span<Operation* const> operations_;
  Operation* awaited_ = nullptr;
  std::uint32_t open_attempts_ = 0;
  std::uint32_t errors_ = 0;  ///< In this round, without those of the warm-up.
  Stage stage_ = Stage::kBetweenRounds;

  bool has_failure_ = false;  ///< In this round.
  bool was_cut_off_ = false;  ///< In this turn.
  bool continues_round_ = false;
  TimePoint ready_since_;
  TimePoint due_;                      ///< Of this turn.
  Duration busy_{};                    ///< In this round or attempt at setup so far, without the thinking.
  TimePoint polls_again_at_;           ///< `busy_` includes the time up to here.
  std::unique_ptr<net::Timer> pause_;  ///< Made at the first pause.
};

}  // namespace hello::load
