#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>

#include "engine/ledger/recorder.hpp"
#include "engine/user.hpp"
#include "http/client/call.hpp"
#include "net/event_loop.hpp"

namespace hello::load {

class Browser;
class Connection;

/// Acts for one user: sends its requests, checks each response piece by piece, records each outcome exactly
/// once, and waits out its pauses.
class UserAgent final : public http::Call, public boost::intrusive::list_base_hook<> {
 public:
  /// For how much longer the user is there.
  enum class Stay : std::uint8_t { kForGood, kOneRound, kThisRequest };

  UserAgent(Connection& connection, std::unique_ptr<User> user);
  ~UserAgent() override;

  /// Takes another user, or none, and forgets all of the last. No request may be in flight.
  void act_for(std::unique_ptr<User> user);

  /// Asks the user what to do next, and tells the connection.
  void take_next_action(TimePoint now);

  /// Has the user build the request that it announced, which is in flight from now on. Null if it withdrew
  /// it.
  const http::ClientRequest* begin_request(std::uint64_t number, TimePoint due, TimePoint now);

  /// In a run with browsers, these take the place of the connection's `send` and `cancel`.
  void send_by_browser(TimePoint now);
  void cancel_by_browser();

  // Ways to end the request, besides the callbacks of `Call`.
  void time_out(TimePoint now);
  void fail_unconnected(const http::Failure& failure, TimePoint now);

  /// Records the request as still in flight at the end of the run. The user is asked nothing more.
  void leave_unfinished(TimePoint now);
  /// If the response is a stream, has the loop check soon whether it is time to close it.
  void review_stream();
  void cancel_pause() {
    if (pause_) pause_->cancel();
  }
  /// Its connection is closed: nothing that was pending is to happen.
  void stop();

  Connection& connection() { return connection_; }
  const Recorder::Request& record() const { return record_; }
  /// When `--timeout` began to run: at sending, or at the last piece of a stream.
  TimePoint waiting_since() const { return prepared_.reader != nullptr ? stream_->last_heard : record_.sent; }
  /// When the user announced its next request.
  TimePoint ready_since() const { return ready_since_; }
  bool continues_round() const { return continues_round_; }
  bool is_stuck_in_setup() const { return is_stuck_in_setup_; }

  Stay stay = Stay::kForGood;

 private:
  struct FollowedStream {
    FollowedStream(net::EventLoop& loop, std::function<void()> on_review)
        : review(loop, std::move(on_review)) {}

    Recorder::Stream record;
    TimePoint last_heard;
    bool is_broken = false;
    bool was_left_open = false;  ///< It was healthy when we closed it, so its round did not end.
    net::Timer review;           ///< The callbacks of `Call` may not cancel it, so that is left to the loop.
  };

  void on_status(int status, TimePoint first_byte) override {
    record_.status = status;
    record_.first_byte = first_byte;
    check_.on_status(status);
  }
  void on_field(std::string_view name, std::string_view value) override { check_.on_field(name, value); }
  void on_body(std::string_view piece) override {
    check_.on_body(piece);
    if (prepared_.reader != nullptr) [[unlikely]] {
      read_stream(piece);
    }
  }
  void on_trailer(std::string_view name, std::string_view value) override { check_.on_field(name, value); }
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;

  void fail(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint end,
            std::string_view place = {});
  Recorder::Explanation without_secrets(Mismatch mismatch) const;
  void end_request(TimePoint now, bool is_valid);
  /// Counts what the request brought to an end. Returns whether the user stays.
  bool end_step(TimePoint now, bool is_valid);
  std::uint32_t times_resent() const;
  void pause(Wait wait, TimePoint now);

  // For a response that is a stream.
  void begin_stream(TimePoint now);
  void read_stream(std::string_view piece);
  void complete_stream(const http::Completion& completion);
  void time_out_stream(TimePoint now);
  /// Whether the window is over, or the user has been told to leave.
  bool is_done_listening(TimePoint now) const;
  void close_stream_if_over();
  void record_open_stream(TimePoint now);
  std::optional<CheckFailure> stream_fault(bool has_ended) const;

  Connection& connection_;
  std::unique_ptr<User> user_;
  PreparedRequest prepared_;
  Recorder::Request record_;
  TimePoint ready_since_;
  bool continues_round_ = false;
  bool is_stuck_in_setup_ = false;
  Duration round_time_{};  ///< So far, without the thinking.
  ResponseCheck check_;
  std::unique_ptr<Browser> browser_;
  std::unique_ptr<net::Timer> pause_;       ///< Made at the first pause.
  std::unique_ptr<FollowedStream> stream_;  ///< Made at the first stream.
};

}  // namespace hello::load
