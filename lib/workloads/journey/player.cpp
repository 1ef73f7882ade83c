#include "workloads/journey/player.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "engine/session.hpp"
#include "workloads/journey/feed.hpp"
#include "workloads/journey/lua_json.hpp"

namespace hello::load::journey {
namespace {

constexpr std::uint32_t kMostIdleParts = 100'000;

/// Whether the function that a coroutine began with is in a pause of its own, and calls nothing after that.
bool is_in_closing_pause(lua_State* coroutine, const lua::Source& source) {
  lua_Debug frame{};
  if (lua_getstack(coroutine, 2, &frame) != 0) return false;
  if (lua_getstack(coroutine, 1, &frame) == 0) return true;
  lua_getinfo(coroutine, "Sl", &frame);
  if (frame.source + 1 != source.file) return false;
  std::string_view text = source.text;
  std::string rest;
  for (int line = 1; line <= frame.lastlinedefined; ++line) {
    const std::string_view each = take_until(text, '\n');
    if (line >= frame.currentline) rest += each;
  }
  const std::size_t pause = rest.find(":think");
  return pause != std::string::npos && rest.find_first_of("({:", rest.find(')', pause)) == std::string::npos;
}

}  // namespace

Player::Player(JourneyThread& thread, std::uint64_t id, Part first)
    : last_place{0, thread.journey.basis.url.target}, thread_(thread), id_(id), part_(first) {
  if (first == Part::kSetup && !thread.has(first)) part_ = Part::kRound;
}

Player::~Player() {
  drop_coroutine();
  luaL_unref(thread_.lua(), LUA_REGISTRYINDEX, user_);
  luaL_unref(thread_.lua(), LUA_REGISTRYINDEX, filter_);
}

Recorder& Player::recorder() const {
  return session_->thread().recorder;
}

TimePoint Player::now() const {
  return session_->loop().now();
}

void Player::join(Session& session) {
  session_ = &session;
  thread_.on_joined(recorder());
}

void Player::part_from_session() {
  lane_timer_.reset();
  errands_.clear();
  feeds_.clear();
  session_ = nullptr;
  thread_.on_left();
}

void Player::turn_to(Part part) {
  owed_pause_ = {};
  if (part_ == part && wish_ != Wish::kEnd) return;
  part_ = part;
  wish_ = Wish::kBegin;
}

void Player::share_returned() {
  lua_State* const main = thread_.lua();
  lua_rawgeti(main, LUA_REGISTRYINDEX, user_);
  if (push_json(main, returned_)) lua::pop_into_member(main, "shared");
  lua_pop(main, 1);
}

void Player::drop_coroutine() {
  luaL_unref(thread_.lua(), LUA_REGISTRYINDEX, std::exchange(coroutine_reference_, LUA_NOREF));
  coroutine_ = nullptr;
}

void Player::drop_orders() {
  for (std::unique_ptr<Order>& order : orders_) {
    if (order) thread_.give_back(std::move(order));
  }
  orders_.clear();
}

void Player::begin_part() {
  lua_State* const main = thread_.lua();
  if (user_ == LUA_NOREF) {
    thread_.push_user(id_);
    user_ = luaL_ref(main, LUA_REGISTRYINDEX);
  }
  if (coroutine_ == nullptr) {
    coroutine_ = lua_newthread(main);
    coroutine_reference_ = luaL_ref(main, LUA_REGISTRYINDEX);
  }
  lua_settop(coroutine_, 0);
  thread_.push_part(coroutine_, part_);
  lua_rawgeti(coroutine_, LUA_REGISTRYINDEX, user_);
  answers_ = 1;
  setup_rows_used_ = 0;
  has_sent_ = has_polled_ = false;
  wish_ = Wish::kResume;
}

std::optional<CheckFailure> Player::resume() {
  const TimePoint began = now();
  int status = 0;
  {
    const lua::Interpreter::Running running(thread_, lua::Callback::kJourney);
    thread_.player = this;
    wish_ = Wish::kResume;
    status = lua_resume(coroutine_, std::exchange(answers_, 0));
    thread_.player = nullptr;
  }
  const TimePoint ended_at = now();
  session_->loop().note_code_ran(ended_at - began);
  if (std::exchange(has_sent_message_, false)) last_send = ended_at;
  if (status == LUA_YIELD && wish_ != Wish::kResume && !is_done_for() && !thread_.is_stopped()) [[likely]]
    return std::nullopt;

  if (!thread_.is_stopped() && !is_done_for()) {
    if (status == 0) {
      end_part(/*has_succeeded=*/true);
      return std::nullopt;
    }
    std::string message = status == LUA_YIELD
                              ? "coroutine.yield was called outside a coroutine; pause with user:think"
                          : lua_isstring(coroutine_, -1) != 0 ? std::string(lua::text_at(coroutine_, -1))
                                                              : "an error was raised that is no string";
    std::vector<std::string> hidden = secrets();
    const std::size_t cause = std::min(message.find(": "), message.size());
    thread_.journey.add_unwritten_words(std::string_view(message).substr(cause), Journey::Words::kTokens,
                                        hidden);
    strike_out(message, hidden);
    message = thread_.located(coroutine_, message);
    // After the run, the other users still have their own cleaning up to do.
    if (part_ == Part::kTeardown && was_stopped_) {
      failure_ = std::make_unique<CheckFailure>(CheckFailure{"check", {"no error", message}});
    } else {
      thread_.journey.note_error(message);
    }
  }
  drop_coroutine();
  drop_orders();
  if (thread_.is_stopped() || !is_done_for()) wish_ = Wish::kStopped;
  const std::unique_ptr<CheckFailure> failure = std::move(failure_);
  if (!failure || wish_ == Wish::kStopped) return std::nullopt;
  end_part(/*has_succeeded=*/false);
  return *failure;
}

void Player::resume_late() {
  if (const std::optional<CheckFailure> failure = resume()) fail_late(*failure);
}

void Player::end_part(bool has_succeeded) {
  has_succeeded_ = has_succeeded;
  wish_ = Wish::kEnd;
  cut_clocks_off(0);
  if (!feeds_.empty())
    close_feeds(/*all=*/part_ != Part::kRound && !(part_ == Part::kSetup && has_succeeded), now());
  if (part_ == Part::kBefore && has_succeeded && lua_gettop(coroutine_) > 0) {
    try {
      append_json(returned_, coroutine_, 1);
    } catch (const UsageError& error) {
      thread_.journey.note_error(fmt::format("{}: before must return plain data, but {}",
                                             thread_.journey.source.file, error.what()));
      wish_ = Wish::kStopped;
    }
  }
  idle_parts_ = has_sent_ ? 0 : idle_parts_ + 1;
  if (idle_parts_ < kMostIdleParts) return;
  const std::string failure = thread_.journey.take_late_failure();
  thread_.journey.note_error(
      fmt::format("{}: a user has played 100,000 rounds in a row that sent nothing{}{}",
                  thread_.journey.source.file, failure.empty() ? "" : ": ", failure));
  wish_ = Wish::kStopped;
}

Ended Player::ended() {
  release_errands();
  if (wish_ != Wish::kEnd || has_failed_late_) return Ended::kNothing;
  wish_ = Wish::kBegin;
  const bool is_setup = part_ == Part::kSetup;
  // A user whose lasting connection is gone would otherwise fail as fast as it can.
  const bool must_back_off =
      !has_succeeded_ &&
      (is_setup || std::ranges::any_of(feeds_, [](const Feed* feed) { return feed && feed->is_broken(); }));
  if (must_back_off) owed_pause_ += backoff_.next(thread_.random);
  // Its later pauses were never reached, and without one it would flood a server that is in trouble.
  if (part_ == Part::kRound && !has_succeeded_)
    owed_pause_ += thread_.last_think.value_or(thread_.journey.longest_think);
  if (is_setup && !has_succeeded_) return Ended::kFailedSetup;
  if (part_ > Part::kRound) {
    owes_teardown_ = false;
    part_ = Part::kNone;
  } else {
    part_ = Part::kRound;
    owes_teardown_ = thread_.has(Part::kTeardown);
  }
  return is_setup ? Ended::kSetup : has_succeeded_ ? Ended::kRound : Ended::kRoundStoppedShort;
}

bool Player::takes_leave() {
  turn_to(owes_teardown_ ? Part::kTeardown : Part::kNone);
  return owes_teardown_;
}

Action Player::next() {
  for (;;) {
    switch (wish_) {
      case Wish::kSend:
      case Wish::kReceive:
        return Send{.continues_round = true};
      case Wish::kResume:
        resume_late();
        break;
      case Wish::kBegin:
        if (part_ == Part::kNone) return Done{};
        if (owed_pause_ > Duration()) return Wait{std::exchange(owed_pause_, {})};
        // A round's first turn may be long in coming, or may never come, and its code should see that moment.
        if (part_ == Part::kRound &&
            (session_->thread().has_request_rate || recorder().is_past_window(now())))
          return Send{};
        begin_part();
        break;
      case Wish::kPause:
        wish_ = Wish::kResume;
        if (pause_.is_thinking) {
          thread_.last_think = pause_.time;
        } else {
          busy_ += pause_.time;
          waits_until_ = now() + pause_.time;
        }
        return pause_;
      case Wish::kListen:
        return Await{operations_.front()};
      case Wish::kEnd:
        return Pass{std::exchange(has_failed_late_, false)};
      case Wish::kOutOfData:
        return Done{out_of_data_};
      default:
        throw lua::ScriptError(thread_.journey.first_error());
    }
  }
}

/// The turn is due now, so a pause at the start of the round moves to its end.
void Player::begin_in_turn() {
  for (;;) {
    if (wish_ == Wish::kEnd && !has_failed_late_) ended();
    if (wish_ == Wish::kBegin) begin_part();
    if (wish_ == Wish::kPause) owed_pause_ += pause_.time;
    if (wish_ != Wish::kPause && wish_ != Wish::kResume) return;
    resume_late();
  }
}

Turn Player::take_turn() {
  if (wish_ == Wish::kBegin) begin_in_turn();
  if (wish_ != Wish::kSend && wish_ != Wish::kReceive) return {};
  if (std::exchange(wish_, Wish::kBusy) == Wish::kSend) start_errands();
  has_sent_ = true;
  owes_teardown_ = owes_teardown_ || (part_ == Part::kRound && thread_.has(Part::kTeardown));
  return {operations_, /*restarts_clock=*/true};
}

void Player::stop(TimePoint now) {
  const bool is_pausing = wish_ == Wish::kResume && answers_ == 0;
  const bool has_more_to_send =
      part_ == Part::kRound && coroutine_ != nullptr && wish_ != Wish::kBegin &&
      (has_polled_ || (is_pausing ? !is_in_closing_pause(coroutine_, thread_.journey.source)
                                  : std::ranges::count(feeds_, nullptr) == std::ssize(feeds_)));
  release_errands();
  close_feeds(/*all=*/true, now);
  was_stopped_ = true;
  const bool can_go_on = wish_ == Wish::kBegin || wish_ == Wish::kSend || wish_ == Wish::kPause || is_pausing;
  if (part_ == Part::kTeardown && can_go_on) return;
  if (part_ == Part::kTeardown) owes_teardown_ = false;
  if (has_more_to_send) ++thread_.journey.cut_off_midway;
  busy_ -= std::max(Duration(), std::exchange(waits_until_, {}) - now);
  cut_clocks_off(0);
  drop_coroutine();
  drop_orders();
  if (lane_timer_) lane_timer_->cancel();
  has_failed_late_ = false;
  wish_ = Wish::kBegin;
}

}  // namespace hello::load::journey
