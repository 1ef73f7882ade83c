#pragma once

#include <deque>

#include "engine/session.hpp"
#include "net/event_loop.hpp"
#include "workloads/journey/errand.hpp"

namespace hello::load::journey {

/// A response that stays open while its user does other things, and whose messages wait until the user asks
/// for them. It has a connection of its own, and runs the user's code only from the loop, never from that
/// connection.
class Feed : public Errand, protected Request {
 public:
  struct Message {
    std::string data;
    std::string type;
    std::optional<std::string> id;
    TimePoint arrived;
    TimePoint caused;  ///< The user's last send before it.
  };

  /// What a journey holds. A feed is used again after it has closed, but a serial number is not.
  struct Handle {
    std::uint64_t serial;
  };
  static constexpr const char* kEventsType = "hello.events";
  static constexpr const char* kWebSocketType = "hello.websocket";

  explicit Feed(JourneyThread& thread) : Errand(thread), Request(thread.journey.basis, *this) {}

  /// The wait for a message. `name` is its step's, if it is one.
  Operation& listen(std::string name);
  /// Returns a fault that the user has not heard of, and that the ledger does not have.
  std::optional<CheckFailure> close(TimePoint now);
  bool is_broken() const { return fault_.has_value(); }

  // For events.
  /// Pushes the next one, or nil after the last. Returns false if the user must `listen` first.
  virtual bool push_at_once(lua_State* /*lua*/) { return false; }
  // For a WebSocket. Throws a Rejection.
  virtual void send(std::string_view /*text*/) {}

  std::uint64_t serial = 0;
  std::size_t slot = 0;  ///< No other feed of its user has the same.
  bool is_for_round = false;

 protected:
  /// Call it from `prepare`.
  Operation& prepare_on(Route route, PreparedRequest& prepared);
  /// What is wrong with a head that has met the step's checks.
  virtual std::optional<CheckFailure> check_head() { return std::nullopt; }
  virtual void take_bytes(std::string_view piece, TimePoint now) = 0;
  /// What is wrong with its ending here.
  virtual std::optional<CheckFailure> check_end() = 0;

  // Each of these ends the attempt that is open.
  virtual void end_opening() = 0;
  /// It may also leave the wait open, and then returns false.
  virtual bool end_wait_with_message(TimePoint now) = 0;
  virtual void end_wait_with_nothing(TimePoint now) = 0;
  virtual void time_wait_out(TimePoint now) = 0;

  /// Before the connection is dropped.
  virtual std::optional<CheckFailure> on_close(TimePoint now) = 0;

  void keep(Message message);
  Message take_message();
  void break_off(CheckFailure failure);
  http::ClientConnection& own_connection() const { return session_->channel(channel_); }
  Recorder::Explain explain(const Mismatch& mismatch) const;
  Attempt& wait() { return listening_.attempt; }
  const std::string& wait_name() const { return listening_.name; }
  void note_for_transcript(std::string text) const;

  Session* session_ = nullptr;
  std::deque<Message> inbox_;
  std::optional<CheckFailure> fault_;
  TimePoint opened_at_ = kNever;  ///< When its head was complete.
  bool has_ended_ = false;        ///< The connection is done with it.

 private:
  class Listening final : public Operation {
   public:
    explicit Listening(Feed& feed) : feed_(feed) {}
    void start(TimePoint /*now*/) override;
    void fail_to_connect(const http::Failure& /*failure*/, TimePoint now) override { start(now); }
    void time_out(TimePoint now) override;
    void wind_down() override;
    void cut_off(TimePoint now) override;
    const http::ClientConnection* describe(stats::RequestSample& sample, ShownUrls& shown) const override {
      return feed_.describe(sample, shown);
    }

    std::string name;
    TimePoint gives_up_at = kNever;

   private:
    Feed& feed_;
  };

  void start(TimePoint now) override;
  void on_head_end() override;
  void on_body(std::string_view piece) override;
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;
  Duration waited(TimePoint now) const override { return std::min(now, opened_at_) - attempt.record().due; }

  void review_soon();
  void review();
  void review_wait(TimePoint now);

  Listening listening_{*this};
  std::optional<net::Timer> review_;
  std::size_t channel_ = 0;
  std::size_t inbox_size_ = 0;
  bool has_wrong_head_ = false;
};

}  // namespace hello::load::journey
