#pragma once

#include <deque>

#include "load/connection.hpp"
#include "load/pacer.hpp"

namespace hello::load {

/// Starts each request that the pacer says is due on a connection that has room for it.
class Dispatcher {
 public:
  /// All arguments outlive the dispatcher.
  Dispatcher(const RunSettings& settings, Pacer& pacer, ThreadContext& thread,
             std::deque<Connection>& connections);

  /// Begins the warm-up or the window.
  void begin(Phase phase);
  /// Starts nothing more by itself.
  void stop() { alarm_.cancel(); }

  /// The connection may have room for requests.
  void offer(Connection& connection, TimePoint now) {
    if (pacer_.is_open_loop()) return offer_to_schedule(connection, now);
    fill(connection, UINT64_MAX, now);
  }

  /// No connection is open, and this one could not be made: fails a request with that, if one is due.
  void fail_due_request(Connection& connection, const http::Failure& failure, TimePoint now);

  /// At the end of a closed loop's window, users may be waiting for their connection to open. Their requests
  /// were due in the window, so this starts them, and their wait reaches the result.
  void start_waiting_requests(TimePoint now);

  /// Records the requests that were due by `due_by`, and have found no connection, as unsent.
  void drop_backlog(TimePoint due_by, TimePoint now);

 private:
  using Queue = boost::intrusive::list<Connection, boost::intrusive::constant_time_size<false>>;

  void fill(Connection& connection, std::uint64_t most, TimePoint now);
  void offer_to_schedule(Connection& connection, TimePoint now);
  void enqueue(Connection& connection);
  void follow_schedule(TimePoint now);

  const RunSettings& settings_;
  Pacer& pacer_;
  ThreadContext& thread_;
  std::deque<Connection>& connections_;
  // In an open loop, the connections with room, longest unused first.
  Queue in_mid_round_;
  Queue between_rounds_;
  net::Timer alarm_;
};

}  // namespace hello::load
