#pragma once

#include <memory>

#include "engine/user.hpp"
#include "workloads/journey/errand.hpp"

namespace hello::load::journey {

class Feed;

/// One user of a journey: a coroutine, and what it is waiting for. It may outlast a run, to finish its
/// teardown.
///
/// After an answer, its code goes on before that answer is in the ledger, so that a check can still fail it.
class Player {
 public:
  /// How many connections the requests that are sent at once may use.
  static constexpr std::size_t kLanes = 6;

  Player(JourneyThread& thread, std::uint64_t id, Part first);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  // As for a `User`.
  void join(Session& session);
  void part_from_session();
  Action next();
  Turn take_turn();
  Ended ended();
  bool takes_leave();
  void stop(TimePoint now);

  bool owes_teardown() const { return owes_teardown_; }
  /// Has it play that part next, unless it is in the middle of it.
  void turn_to(Part part);
  /// Of the last part that came to its end.
  bool has_succeeded() const { return has_succeeded_; }
  /// What `before` returned, as JSON.
  const std::string& returned() const { return returned_; }
  /// Makes that its own `shared`.
  void share_returned();

  // For its code. Those that return a number end a Lua function with it.
  enum class Sending : std::uint8_t { kOne, kTrying, kAll };
  /// Throws unless the code that runs on `lua` can wait.
  void check_may_wait(lua_State* lua) const;
  void add_order(lua_State* lua, int step, Kind kind);
  int send(lua_State* lua, Sending how);
  int pause(lua_State* lua, Wait wait);
  /// `filter` is a reference to a function, or LUA_REFNIL. Without a `name`, the wait is no step.
  int listen(lua_State* lua, Feed& feed, std::string name, int filter);
  int reject(lua_State* lua, CheckFailure failure);
  int run_out_of_data(lua_State* lua, const DataFile& file);
  /// It has been rejected, or has run out of data, and a `pcall` has let it go on.
  bool is_done_for() const { return failure_ || wish_ == Wish::kOutOfData; }
  int abandon(lua_State* lua) const;

  /// Null if it has been closed.
  Feed* find_feed(std::uint64_t serial) const;
  /// Throws a Rejection if the feed has a fault that the user has not heard of.
  void close(Feed& feed);
  /// Whether the end of the run has closed its feeds.
  bool was_stopped() const { return was_stopped_; }
  void note_message_sent() { has_sent_message_ = true; }
  void note_check(std::string_view name);
  void keep_secret(std::string_view value);
  /// The row that it took at this point of an earlier try at its setup, or else the one that `take` gives.
  std::uint64_t row_of(const DataFile& file, const std::function<std::uint64_t()>& take);

  /// Returns what `stop_clock` takes.
  std::size_t start_clock(std::string_view name);
  void stop_clock(std::size_t clock);
  void record(std::string_view name, Duration time);
  void count(std::string_view name, std::uint64_t amount);

  // For its errands.
  Session& session() const { return *session_; }
  lua_State* coroutine() const { return coroutine_; }
  std::optional<CheckFailure> on_answer(Errand& errand, const ResponseCheck& response);
  void on_failure(Errand& errand, std::string_view cause, const ResponseCheck* response, TimePoint now);
  /// The `count` values on top of its coroutine are what it has `waited` for. Returns a check that they
  /// failed.
  std::optional<CheckFailure> go_on(int count, Duration waited);
  /// The same, but its code runs only when it is asked for its `next` action.
  void go_on_later(int count, Duration waited);
  /// What it has `waited` for has failed.
  void give_up(Duration waited);
  bool wants(std::string_view message);
  /// Returns a slot for the feed.
  std::size_t adopt(Feed& feed);
  std::vector<std::string> secrets() const;
  std::vector<std::string> take_checks() { return std::exchange(checks_, {}); }

  http::CookieJar cookies;
  Origins::Place last_place;  ///< What a `url` is resolved against.
  TimePoint last_send;

 private:
  enum class Wish : std::uint8_t {
    kBegin,
    kResume,
    kSend,
    kReceive,
    kListen,
    kPause,
    kBusy,
    kEnd,
    kOutOfData,
    kStopped
  };

  struct Stopwatch {
    std::string name;
    Duration started;  ///< On `busy_`.
  };

  void begin_part();
  /// Returns a failure if the code has just made a check that did not hold.
  std::optional<CheckFailure> resume();
  void resume_late();
  void end_part(bool has_succeeded);
  void fail_late(const CheckFailure& failure);
  void drop_coroutine();
  void drop_orders();
  void cut_clocks_off(std::size_t first);
  void close_feeds(bool all, TimePoint now);
  void begin_in_turn();
  void start_errands();
  /// Returns whether it was the last of its turn.
  bool end_errand(Errand& errand, TimePoint now);
  void send_held();
  void release_errands();
  Recorder& recorder() const;
  TimePoint now() const;

  JourneyThread& thread_;
  Session* session_ = nullptr;
  const std::uint64_t id_;
  int user_ = LUA_NOREF;
  int coroutine_reference_ = LUA_NOREF;
  lua_State* coroutine_ = nullptr;
  int answers_ = 0;  ///< How many values the coroutine is to be resumed with.
  int filter_ = LUA_REFNIL;

  Part part_;
  Wish wish_ = Wish::kBegin;
  Sending sending_ = Sending::kOne;
  bool has_succeeded_ = false;
  bool has_failed_late_ = false;     ///< The engine has yet to hear of it.
  bool has_failed_request_ = false;  ///< In this turn.
  bool has_sent_ = false;            ///< In this part.
  bool has_polled_ = false;          ///< In this part.
  bool has_sent_message_ = false;    ///< Since its code was last resumed.
  bool owes_teardown_ = false;
  bool was_stopped_ = false;
  std::uint32_t idle_parts_ = 0;  ///< In a row, with nothing sent.
  std::uint32_t open_errands_ = 0;
  std::uint32_t setup_rows_used_ = 0;
  Wait pause_;
  Duration owed_pause_{};  ///< Before its next part.
  Duration busy_{};        ///< All the time that it has waited for the server.
  TimePoint waits_until_;  ///< `busy_` includes the time up to here.
  TimePoint turn_began_ = kNever;
  scenario::Backoff backoff_;
  std::string_view out_of_data_;
  std::unique_ptr<CheckFailure> failure_;

  std::vector<std::unique_ptr<Order>> orders_;
  std::vector<Errand*> errands_;
  std::vector<Operation*> operations_;
  std::vector<std::size_t> free_lanes_;
  std::unique_ptr<net::Timer> lane_timer_;
  std::vector<Feed*> feeds_;  ///< By slot, with null for a free one.
  std::uint64_t feeds_opened_ = 0;
  std::vector<Stopwatch> clocks_;
  std::vector<TakenRow> setup_rows_;
  std::vector<std::string> secrets_;
  std::vector<std::string> checks_;  ///< For a transcript.
  std::string returned_;
};

}  // namespace hello::load::journey
