#pragma once

#include <memory>
#include <vector>

#include "engine/operation.hpp"
#include "engine/pace/stall_watch.hpp"
#include "engine/user_agent.hpp"
#include "http/client/http_client.hpp"

namespace hello::load {

class UserLog;

/// A thread that is later than this has been held up, and was not merely busy with the next request.
inline constexpr Duration kLongLapse = std::chrono::milliseconds(1);

/// What all sessions of one worker share.
struct ThreadContext {
  /// Hears what happens on the connections. It may call them.
  class Listener {
   public:
    /// Requests may have ended, and more may be started.
    virtual void on_progress(Session& session, TimePoint now) = 0;
    virtual void on_open_failed(Session& session, const http::Failure& failure, TimePoint now) = 0;

   protected:
    ~Listener() = default;
  };

  http::HttpClient& client() const { return clients.front(); }
  Duration timeout() const { return client().target().settings.timeout; }

  net::EventLoop& loop;
  std::deque<http::HttpClient>& clients;  ///< By channel.
  Recorder& recorder;
  Listener& listener;
  bool has_setup = false;
  bool skips_thinking = false;
  bool has_request_rate = false;
  boost::intrusive::list<Attempt> in_flight;  ///< By `waiting_since`.
  std::string_view out_of_data;               ///< The reason that a user gave for being done, or empty.
  UserLog* user_log = nullptr;                ///< Null if neither users nor rounds are counted.
  StallWatch stall_watch;
  Lateness lateness;  ///< Of the turn that is being started.
};

/// One of the connections that the run asked for, and the users that share it. That connection is channel 0,
/// and the workload's other channels open when they are first needed. It accounts for each moment of its
/// time. The list hook is the dispatcher's.
class Session final
    : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>,
      private http::ClientConnection::Observer {
 public:
  Session(ThreadContext& thread, std::vector<std::unique_ptr<User>> users);
  /// One that has no user yet, and opens at its first request.
  static constexpr struct Vacant {
  } kVacant{};
  Session(ThreadContext& thread, Vacant);
  ~Session();

  /// On the loop's thread: asks the users that it was made with what they will do first.
  void wake_users();

  // For operations.
  net::EventLoop& loop() const { return thread_.loop; }
  Duration timeout() const { return thread_.timeout(); }
  /// The connection of a channel, which is about to be used. Past the last channel the numbers go round
  /// again, for further connections to the same servers.
  http::ClientConnection& channel(std::size_t index) {
    if (index != 0) [[unlikely]]
      return other_channel(index);
    ever_used_ = true;
    return http_;
  }
  /// Null if the channel has never been used.
  const http::ClientConnection* find_channel(std::size_t index) const;
  /// From `Operation::start`. What the users of channel 0 send together leaves in one write.
  void send(std::size_t index, http::Call& call, const http::ClientRequest& request) {
    http::ClientConnection& connection = channel(index);
    connection.send(call, request);
    if (index != 0) connection.flush();
  }

  /// For an operation that has ended with no connection involved.
  void look_again_soon() { http_.report_progress_soon(); }

  // For a population, which gives a connection one user at a time.
  bool is_occupied() const { return !is_vacant_; }
  /// The user's first request counts from `due`.
  void admit(std::unique_ptr<User> user, UserAgent::Stay stay, TimePoint due, TimePoint now);
  /// The user goes as soon as it has no request in flight, unless `keep_user` comes first.
  void dismiss(TimePoint now);
  void keep_user() { agents_.front()->stay = UserAgent::Stay::kForGood; }
  /// Forgets the user that has gone, and closes its sockets.
  void vacate(TimePoint now);

  bool has_ready_user() const { return !ready_.empty(); }
  bool can_start() const { return has_ready_user() && http_.can_send(); }
  /// Whether a user is ready, but held up until a new socket has opened.
  bool is_waiting_for_socket() const { return has_ready_user() && http_.awaits_new_socket(); }
  bool has_request_in_flight() const { return in_flight_ > 0; }
  /// Whether all its users have said Done.
  bool has_no_user_left() const { return ready_.empty() && in_flight_ == 0 && pausing_ == 0; }
  bool is_closed() const { return http_.is_closed(); }
  /// Whether it never opened, or had requests, and in either case saw no response begin.
  bool never_served() const {
    return http_.responses() == 0 && (ever_used_ || (has_tried_to_open_ && !http_.was_ever_open()));
  }
  /// Since when it has had a request go unanswered, or has tried to open, with no response after that.
  TimePoint unserved_since() const { return unserved_since_; }
  std::uint32_t most_in_flight() const { return most_in_flight_; }

  // About the user that would send next. One must be ready.
  bool continues_round() const { return ready_.back()->continues_round(); }
  /// Since when it has been waiting to send. A user that only the server's limit on streams holds back is
  /// spare, so no wait counts from before the connection last started a request.
  TimePoint ready_since() const { return std::max(ready_.back()->ready_since(), last_start_); }
  void forget_wait(TimePoint now) { last_start_ = now; }

  /// Call it whenever `can_start` may have changed, if the generator's own delays are kept out of the times.
  void note_room(TimePoint now) { has_room_since_ = can_start() ? std::min(has_room_since_, now) : kNever; }
  TimePoint has_room_since() const { return has_room_since_; }
  /// For a turn that is about to start: for how long since `due` this connection had room for it.
  Duration note_lateness(TimePoint due, TimePoint now);

  /// Starts the next user's turn. It is written at `flush`, or once the connection has opened.
  void start(std::uint64_t number, TimePoint due, TimePoint now) {
    take_ready_user().start(number, due, now);
  }
  void flush(TimePoint now) {
    most_in_flight_ = std::max(most_in_flight_, in_flight_);
    last_start_ = now;
    http_.flush();
    account(now);
  }

  /// Records the next user's request as failed for want of a connection.
  void fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure, TimePoint now);

  void drop_open_socket() {
    if (!http_.is_opening() && !is_closed()) http_.start_afresh();
  }
  /// Closes it for good. Nothing may be in flight.
  void close(TimePoint now);
  /// Hands the time since its last change of state to the recorder.
  void settle_time(TimePoint now);

  // For its user agents.
  ThreadContext& thread() const { return thread_; }

  void on_user_ready(UserAgent& agent) { ready_.push_back(&agent); }
  void on_batch_member_ready(UserAgent& agent, bool is_last, TimePoint now);
  void on_attempt_began(Attempt& attempt) {
    ++in_flight_;
    thread_.in_flight.push_back(attempt);
  }
  void on_attempt_ended(Attempt& attempt) {
    --in_flight_;
    const RequestRecord& record = attempt.record();
    if (record.first_byte != kNever) last_heard_ = std::max(last_heard_, record.first_byte);
    unserved_since_ =
        record.first_byte != kNever ? kNever : std::min(unserved_since_, std::max(record.sent, last_heard_));
    thread_.in_flight.erase(thread_.in_flight.iterator_to(attempt));
  }
  void start_no_more() { ready_.clear(); }
  void on_pause_began() { ++pausing_; }
  void on_pause_ended(UserAgent& agent);

 private:
  using Activity = double stats::ConnectionTime::*;
  class OtherChannels;

  http::ClientConnection& other_channel(std::size_t index);

  void on_progress(TimePoint now) override;
  void on_open_failed(const http::Failure& failure, TimePoint now) override;
  void on_fault(const http::Failure& failure) override;

  UserAgent& take_ready_user() {
    UserAgent& agent = *ready_.back();
    ready_.pop_back();
    return agent;
  }

  void account(TimePoint now) {
    using Time = stats::ConnectionTime;
    const Activity activity = is_vacant_           ? nullptr
                              : http_.is_opening() ? &Time::opening
                              : in_flight_ > 0     ? &Time::in_request
                              : pausing_ > 0       ? &Time::thinking
                                                   : &Time::idle;
    if (activity == activity_) return;
    settle_time(now);
    activity_ = activity;
  }

  ThreadContext& thread_;
  http::ClientConnection& http_;
  std::vector<UserAgent*> ready_;  ///< The last to become ready goes first, since its memory is in the cache.
  std::uint32_t in_flight_ = 0;
  std::uint32_t most_in_flight_ = 0;
  std::uint32_t pausing_ = 0;
  TimePoint last_start_;
  TimePoint last_heard_;
  TimePoint has_room_since_ = kNever;
  Span last_lapse_;  ///< The last long time in which it had room, and a request was due.

  TimePoint unserved_since_ = kNever;
  Activity activity_ = &stats::ConnectionTime::opening;
  TimePoint activity_since_;
  bool ever_used_ = false;
  bool has_tried_to_open_ = false;
  bool is_vacant_ = false;  ///< Its time is then nobody's.
  std::unique_ptr<OtherChannels> other_channels_;
  std::vector<std::unique_ptr<UserAgent>> agents_;
  std::vector<UserAgent*> batch_;  ///< Users that are held until the last member of their batch is ready.
};

}  // namespace hello::load
