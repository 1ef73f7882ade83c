#include "engine/user_agent.hpp"

#include "engine/session.hpp"
#include "engine/users/user_log.hpp"

namespace hello::load {

UserAgent::UserAgent(Session& session, std::unique_ptr<User> user) : session_(session) {
  act_for(std::move(user));
}

void UserAgent::act_for(std::unique_ptr<User> user) {
  user_ = std::move(user);
  stage_ = user_ && session_.thread().has_setup ? Stage::kInSetup : Stage::kBetweenRounds;
  has_failure_ = false;
  errors_ = 0;
  busy_ = {};
  if (user_) user_->join(session_);
}

void UserAgent::take_next_action(TimePoint now) {
  Action action = user_->next();
  for (; !std::holds_alternative<Send>(action); action = user_->next()) {
    if (!take(action, now)) return;
  }
  const Send send = std::get<Send>(action);
  ready_since_ = now;
  continues_round_ = send.continues_round;
  if (send.batch != Send::Batch::kNone) [[unlikely]]
    return session_.on_batch_member_ready(*this, send.batch == Send::Batch::kLastMember, now);
  session_.on_user_ready(*this);
}

bool UserAgent::take(const Action& action, TimePoint now) {
  ThreadContext& thread = session_.thread();
  if (const auto* wait = std::get_if<Wait>(&action)) {
    pause(*wait, now);
  } else if (const auto* pass = std::get_if<Pass>(&action)) {
    if (pass->has_failed) thread.user_log->failed_late(now);
    has_failure_ = has_failure_ || pass->has_failed;
    if (has_failure_ && stage_ == Stage::kBetweenRounds) stage_ = Stage::kInRound;
    return end_stage(user_->ended(), now);
  } else if (const auto* await = std::get_if<Await>(&action)) {
    if (thread.recorder.is_past_window(now)) return false;
    awaited_ = await->operation;
    now = session_.loop().now();
    begin({&awaited_, 1}, now, now, nullptr);
  } else if (const std::string_view reason = std::get<Done>(action).reason; !reason.empty()) {
    thread.out_of_data = reason;
  } else if (stay == Stay::kOneRound && stage_ != Stage::kLeaving) {
    // The schedule asked for a round, and the user has not played it.
    thread.recorder.unsent(kNever, 1, session_.loop().now());
  }
  return false;
}

void UserAgent::pause(Wait wait, TimePoint now) {
  if (wait.is_thinking && session_.thread().skips_thinking) wait.time = {};
  net::EventLoop& loop = session_.loop();
  const TimePoint until = std::max(now, loop.now()) + wait.time;
  if (!wait.is_thinking) {
    busy_ += wait.time;
    polls_again_at_ = until;
  }
  if (!pause_) pause_ = std::make_unique<net::Timer>(loop, [this] { session_.on_pause_ended(*this); });
  pause_->start_at(until);
  session_.on_pause_began();
}

void UserAgent::start(std::uint64_t number, TimePoint due, TimePoint now, const http::Failure* failure) {
  const Turn turn = user_->take_turn(number);
  if (turn.operations.empty()) [[unlikely]] {
    if (session_.thread().has_request_rate && session_.thread().recorder.is_due_in_window(due))
      session_.thread().recorder.unsent(kNever, 1, now);
    return pause({}, now);
  }
  if (turn.restarts_clock) {
    const Duration own_time = session_.loop().now() - now;
    due += own_time;
    now += own_time;
  }
  begin(turn.operations, due, now, failure);
}

inline void UserAgent::begin(std::span<Operation* const> operations, TimePoint due, TimePoint now,
                             const http::Failure* failure) {
  if (stage_ == Stage::kBetweenRounds) stage_ = Stage::kInRound;
  due_ = due;
  operations_ = operations;
  open_attempts_ = static_cast<std::uint32_t>(operations_.size());
  for (Operation* operation : operations) {
    operation->attempt.begin(*this, session_, due, now);
    failure == nullptr ? operation->start(now) : operation->fail_to_connect(*failure, now);
  }
}

void UserAgent::on_attempt_ended(Outcome outcome, TimePoint now) {
  has_failure_ = has_failure_ || outcome == Outcome::kFailed;
  if (outcome == Outcome::kFailed && session_.thread().recorder.reaches_window({.due = due_}, now)) ++errors_;
  was_cut_off_ = was_cut_off_ || outcome == Outcome::kCutOff;
  if (--open_attempts_ == 0 && end_turn(now)) take_next_action(now);
}

bool UserAgent::end_turn(TimePoint now) {
  ThreadContext& thread = session_.thread();
  busy_ += now - due_;
  if (std::exchange(was_cut_off_, false)) [[unlikely]] {
    // Its place is not free for the requests that waited behind it, unless a window is still to come.
    if (thread.recorder.is_past_window(now)) session_.start_no_more();
    if (stay == Stay::kThisTurn || thread.recorder.is_past_window(now)) return false;
    leave(now);
    return true;
  }
  return end_stage(thread.user_log != nullptr ? user_->ended() : Ended::kRound, now);
}

bool UserAgent::end_stage(Ended ended, TimePoint now) {
  ThreadContext& thread = session_.thread();
  if (ended == Ended::kNothing || stage_ == Stage::kLeaving) return stay != Stay::kThisTurn;
  const bool has_begun = stage_ != Stage::kBetweenRounds;
  const Duration time = std::exchange(busy_, {});
  const bool has_failed = std::exchange(has_failure_, false);
  const std::uint32_t errors = std::exchange(errors_, 0);
  if (ended == Ended::kSetup) thread.user_log->got_through_setup(time);
  // One that came for a single round does not try its setup again: the next to arrive does.
  const bool is_over = stay == Stay::kOneRound && ended != Ended::kSetup;
  stage_ = ended == Ended::kFailedSetup && !is_over ? Stage::kSetupHasFailed : Stage::kBetweenRounds;
  if (thread.user_log != nullptr && has_begun &&
      (is_over || ended == Ended::kRound || ended == Ended::kRoundStoppedShort)) {
    has_failed ? thread.user_log->round_failed(errors, /*stopped_short=*/ended != Ended::kRound, time, now)
               : thread.user_log->round_completed(time, now);
  }
  if (!is_over) return stay != Stay::kThisTurn;
  stage_ = Stage::kLeaving;
  return user_->takes_leave();
}

void UserAgent::wind_down() {
  if (open_attempts_ == 0) return;
  for (Operation* operation : operations_) {
    if (operation->attempt.is_open()) operation->wind_down();
  }
}

void UserAgent::leave(TimePoint now) {
  if (pause_) pause_->cancel();
  if (user_) user_->stop(now);
  const Stage stage = std::exchange(stage_, Stage::kBetweenRounds);
  const Duration busy =
      std::exchange(busy_, {}) - std::max(Duration(), std::exchange(polls_again_at_, {}) - now);
  const bool has_failed = std::exchange(has_failure_, false);
  const std::uint32_t errors = std::exchange(errors_, 0);
  UserLog* log = session_.thread().user_log;
  if (log == nullptr || stage == Stage::kBetweenRounds || stage == Stage::kLeaving) return;
  if (stage != Stage::kInRound) return log->left_in_setup(stage == Stage::kSetupHasFailed, busy, now);
  has_failed ? log->round_failed(errors, /*stopped_short=*/false, busy, now) : log->round_cut_off(busy, now);
}

}  // namespace hello::load
