#pragma once

#include <deque>

#include "engine/pace/handover.hpp"
#include "engine/session.hpp"

namespace hello::load {

/// Starts each request that the pacer says is due on a connection that has room for it.
class Dispatcher {
 public:
  /// All arguments outlive the dispatcher.
  Dispatcher(const LoadSettings& settings, Pacer& pacer, Handover& handover, ThreadContext& thread,
             std::deque<Session>& sessions);

  /// Begins the warm-up or the window.
  void begin(Phase phase);
  /// Starts what is due now that the pacer allows it again.
  void resume(bool in_window);
  /// Starts nothing more by itself.
  void stop();
  /// In an open loop, starts or hands over whatever is due.
  void catch_up(TimePoint now) {
    if (pacer_.follows_schedule()) follow_schedule(now);
  }

  /// Whether no further request of the phase can fall to this thread.
  bool finished(TimePoint now) const { return pacer_.finished(now) && !handover_.is_in_use(); }
  /// Whether that is because the count was reached.
  bool count_reached() const { return pacer_.count_reached() && !handover_.is_in_use(); }

  /// The connection may have room for requests.
  void offer(Session& session, TimePoint now) {
    if (thread_.loop.times_arrivals()) {
      if (session.is_occupied()) session.note_room(now);
      now = thread_.loop.now();
    }
    if (pacer_.follows_schedule()) return offer_to_schedule(session, now);
    fill(session, UINT64_MAX, now);
  }

  /// No connection is open, and this one could not be made: fails a request with that, if one is due.
  void fail_due_request(Session& session, const http::Failure& failure, TimePoint now);

  /// At the end of a closed loop's window, users may be waiting for their connection to open. Their requests
  /// were due in the window, so this starts them, and their wait reaches the result.
  void start_waiting_requests(TimePoint now);

  /// Records the requests that were due by `due_by`, and have found no connection, as unsent.
  void drop_backlog(TimePoint due_by, TimePoint now);
  /// The same for all the rest of the window's schedule, when no user is left to send it.
  void drop_rest(TimePoint now);
  /// The same for the requests that any thread has handed over.
  void drop_handed_over(TimePoint due_by, TimePoint now);
  /// Both, for the requests that have waited as long as the timeout.
  void drop_expired(TimePoint now);

 private:
  using Queue = boost::intrusive::list<Session, boost::intrusive::constant_time_size<false>>;

  bool any_has_room() const { return !in_mid_round_.empty() || !between_rounds_.empty(); }
  TimePoint next_due() const {
    return shares_schedule_ ? std::min(pacer_.next_due(), handover_.oldest()) : pacer_.next_due();
  }
  std::optional<DueRequest> take(const Session& session, TimePoint now);
  void hand_over_if_stranded(TimePoint now);
  void set_stranded(bool stranded);
  void fill(Session& session, std::uint64_t most, TimePoint now);
  void start_without_own_delay(Session& session, const DueRequest& request, TimePoint now);
  void offer_to_schedule(Session& session, TimePoint now);
  void enqueue(Session& session);
  void follow_schedule(TimePoint now);

  const LoadSettings& settings_;
  Pacer& pacer_;
  Handover& handover_;
  bool shares_schedule_ = false;  ///< It is the window of an open loop with several threads.
  bool stranded_ = false;
  TimePoint last_start_;
  ThreadContext& thread_;
  std::deque<Session>& sessions_;
  // In an open loop, the connections with room, longest unused first.
  Queue in_mid_round_;
  Queue between_rounds_;
  net::Timer alarm_;
};

}  // namespace hello::load
