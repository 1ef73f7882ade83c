// How a player sends, and waits for what comes back. The declarations are in player.hpp.

#include <fmt/format.h>

#include "engine/session.hpp"
#include "workloads/journey/feed.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

constexpr std::size_t kMostFeeds = 100;

}  // namespace

void Player::check_may_wait(lua_State* lua) const {
  if (lua != coroutine_) {
    throw UsageError(lua == thread_.lua()
                         ? "a user cannot send or wait inside a filter of messages"
                         : "a user cannot send or wait inside a coroutine of the script's own");
  }
  if (lua_isyieldable(lua) == 0)
    throw UsageError(
        "a user cannot send or wait inside a function that table.sort, string.gsub or the like calls");
}

void Player::add_order(lua_State* lua, int step, Kind kind) {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, user_);
  const int user = lua_gettop(lua);
  lua::push_member(lua, user, "headers");
  Order& order = *orders_.emplace_back(thread_.take_order());
  order.kind = kind;
  thread_.steps.read(lua, step, user + 1, last_place, order);
  thread_.note_use(*order.shape, part_);
  lua_settop(lua, user - 1);
}

int Player::send(lua_State* lua, Sending how) {
  sending_ = how;
  wish_ = Wish::kSend;
  return lua_yield(lua, 0);
}

int Player::pause(lua_State* lua, Wait wait) {
  pause_ = wait;
  has_polled_ = has_polled_ || !wait.is_thinking;
  wish_ = Wish::kPause;
  return lua_yield(lua, 0);
}

int Player::listen(lua_State* lua, Feed& feed, std::string name, int filter) {
  luaL_unref(lua, LUA_REGISTRYINDEX, std::exchange(filter_, filter));
  wish_ = name.empty() ? Wish::kListen : Wish::kReceive;
  has_sent_ = has_sent_ || name.empty();
  operations_.assign(1, &feed.listen(std::move(name)));
  return lua_yield(lua, 0);
}

void Player::start_errands() {
  const Journey& journey = thread_.journey;
  const bool is_parallel = orders_.size() > 1;
  // A transcript shows one request at a time.
  const std::size_t lanes = journey.basis.transcript != nullptr ? 1
                            : journey.target().settings.http2   ? SIZE_MAX
                                                                : kLanes;
  operations_.clear();
  free_lanes_.clear();
  for (std::unique_ptr<Order>& order : orders_) {
    Errand& errand = *errands_.emplace_back(&thread_.take_errand(order->kind));
    try {
      operations_.push_back(&errand.take_on(*this, order));
    } catch (const std::runtime_error& error) {
      thread_.journey.fail(thread_.located(coroutine_, error.what()));
    }
    errand.position = static_cast<int>(errands_.size());
    if (!is_parallel || lanes == SIZE_MAX) continue;
    errands_.size() > lanes ? errand.hold() : errand.send_on(errands_.size() - 1);
  }
  drop_orders();
  open_errands_ = static_cast<std::uint32_t>(errands_.size());
  has_failed_request_ = false;
  turn_began_ = kNever;
  if (sending_ == Sending::kAll) lua_createtable(coroutine_, static_cast<int>(errands_.size()), 0);
  if (!feeds_.empty()) last_send = now();
}

void Player::send_held() {
  for (Errand* errand : errands_) {
    if (free_lanes_.empty()) return;
    if (errand->lane()) continue;
    errand->send_on(free_lanes_.back());
    free_lanes_.pop_back();
  }
}

bool Player::end_errand(Errand& errand, TimePoint now) {
  if (errand.position == static_cast<int>(errands_.size())) last_place = errand.order().place;
  if (errands_.size() == 1) {
    busy_ += errand.waited(now);
    return true;
  }
  turn_began_ = std::min(turn_began_, now - errand.waited(now));
  if (--open_errands_ == 0) {
    busy_ += now - turn_began_;
    if (lane_timer_) lane_timer_->cancel();
    return true;
  }
  if (!errand.lane()) return false;
  free_lanes_.push_back(*errand.lane());
  // The callbacks of a connection may not send on it.
  if (!lane_timer_) lane_timer_ = std::make_unique<net::Timer>(session_->loop(), [this] { send_held(); });
  lane_timer_->start_soon();
  return false;
}

std::optional<CheckFailure> Player::on_answer(Errand& errand, const ResponseCheck& response) {
  errand.push_answer(coroutine_, response);
  if (sending_ == Sending::kAll) lua_rawseti(coroutine_, -2, errand.position);
  const bool needs_no_clock = errands_.size() == 1 && errand.order().kind == Kind::kRequest;
  if (!end_errand(errand, needs_no_clock ? kNever : now())) return std::nullopt;
  if (!has_failed_request_) return go_on(1, {});
  give_up({});
  return std::nullopt;
}

void Player::on_failure(Errand& errand, std::string_view cause, const ResponseCheck* response,
                        TimePoint now) {
  has_failed_request_ = true;
  if (!end_errand(errand, now)) return;
  if (sending_ != Sending::kTrying) return give_up({});
  lua_pushnil(coroutine_);
  lua::push(coroutine_, cause);
  if (response != nullptr) errand.push_answer(coroutine_, *response);
  go_on_later(response != nullptr ? 3 : 2, {});
}

void Player::go_on_later(int count, Duration waited) {
  answers_ = count;
  busy_ += waited;
  wish_ = Wish::kResume;
}

std::optional<CheckFailure> Player::go_on(int count, Duration waited) {
  go_on_later(count, waited);
  return resume();
}

/// The coroutine is never resumed, so no `pcall` can hide the failure.
void Player::give_up(Duration waited) {
  busy_ += waited;
  drop_coroutine();
  end_part(/*has_succeeded=*/false);
}

void Player::release_errands() {
  for (Errand* errand : errands_) {
    if (errand->order().kind < Kind::kEvents) thread_.give_back(*errand);
  }
  errands_.clear();
}

bool Player::wants(std::string_view message) {
  if (filter_ == LUA_REFNIL) return true;
  lua_State* const main = thread_.lua();
  const lua::Interpreter::Running running(thread_, lua::Callback::kJourney);
  thread_.player = this;
  lua_rawgeti(main, LUA_REGISTRYINDEX, filter_);
  lua::push(main, message);
  const int status = lua_pcall(main, 1, 1, 0);
  thread_.player = nullptr;
  // A message that the filter cannot read, such as a heartbeat that is not JSON, is not the one that it
  // wants.
  const bool is_unreadable = failure_ && failure_->cause != "check";
  if (is_unreadable) failure_.reset();
  if (thread_.is_stopped()) throw lua::ScriptError(thread_.journey.first_error());
  if (status != 0 && !is_unreadable && !failure_)
    thread_.journey.fail(thread_.located(coroutine_, lua::text_at(main, -1)));
  const bool is_wanted = failure_ || (status == 0 && lua_toboolean(main, -1) != 0);
  lua_pop(main, 1);
  return is_wanted;
}

std::size_t Player::adopt(Feed& feed) {
  feed.serial = ++feeds_opened_;
  feed.is_for_round = part_ == Part::kRound;
  const auto slot = static_cast<std::size_t>(std::ranges::find(feeds_, nullptr) - feeds_.begin());
  require(slot < kMostFeeds,
          "a user may have at most 100 WebSockets and streams open; close those that it is done with");
  if (slot == feeds_.size()) feeds_.emplace_back();
  feeds_[slot] = &feed;
  return slot;
}

Feed* Player::find_feed(std::uint64_t serial) const {
  const auto found =
      std::ranges::find_if(feeds_, [&](const Feed* feed) { return feed && feed->serial == serial; });
  return found == feeds_.end() ? nullptr : *found;
}

void Player::close(Feed& feed) {
  feeds_[feed.slot] = nullptr;
  thread_.give_back(feed);
  if (std::optional<CheckFailure> unheard = feed.close(now())) throw Rejection{std::move(*unheard)};
}

void Player::close_feeds(bool all, TimePoint now) {
  for (Feed*& feed : feeds_) {
    if (feed == nullptr || (!all && !feed->is_for_round)) continue;
    thread_.give_back(*feed);
    const std::optional<CheckFailure> unheard = std::exchange(feed, nullptr)->close(now);
    if (!unheard) continue;
    // Outside a part there is no round left to fail.
    wish_ == Wish::kEnd ? fail_late(*unheard)
                        : recorder().channel_failed(unheard->cause, unheard->mismatch.got, now);
  }
}

}  // namespace hello::load::journey
