#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>

#include "http/client/call.hpp"
#include "load/recorder.hpp"
#include "load/user.hpp"
#include "net/event_loop.hpp"

namespace hello::load {

class Connection;

/// Acts for one user: sends its requests, checks each response piece by piece, records each outcome exactly
/// once, and waits out its pauses.
class UserAgent final : public http::Call, public boost::intrusive::list_base_hook<> {
 public:
  UserAgent(Connection& connection, std::unique_ptr<User> user)
      : connection_(connection), user_(std::move(user)) {}

  /// Asks the user what to do next, and tells the connection.
  void take_next_action(TimePoint now);

  /// Has the user build the request that it announced, which is in flight from now on. Null if it withdrew
  /// it.
  const http::ClientRequest* begin_request(std::uint64_t number, TimePoint due, TimePoint now);

  // Ways to end the request, besides the callbacks of `Call`.
  void time_out(TimePoint now);
  void fail_unconnected(const http::Failure& failure, TimePoint now);

  /// Records the request as still in flight at the end of the run. The user is asked nothing more.
  void leave_unfinished(TimePoint now);
  void cancel_pause() { pause_.reset(); }

  Connection& connection() { return connection_; }
  const Recorder::Request& record() const { return record_; }
  /// When the user announced its next request.
  TimePoint ready_since() const { return ready_since_; }
  bool continues_round() const { return continues_round_; }

 private:
  void on_status(int status, TimePoint first_byte) override {
    record_.status = status;
    record_.first_byte = first_byte;
    check_.on_status(status);
  }
  void on_field(std::string_view name, std::string_view value) override { check_.on_field(name, value); }
  void on_body(std::string_view piece) override { check_.on_body(piece); }
  void on_trailer(std::string_view name, std::string_view value) override { check_.on_field(name, value); }
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;

  void fail(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint end,
            std::string_view place = {});
  Recorder::Explanation without_secrets(Mismatch mismatch) const;
  void end_request(TimePoint now);
  void pause(Duration time, TimePoint now);

  Connection& connection_;
  std::unique_ptr<User> user_;
  PreparedRequest prepared_;
  Recorder::Request record_;
  TimePoint ready_since_;
  bool continues_round_ = false;
  ResponseCheck check_;
  std::unique_ptr<net::Timer> pause_;  ///< Made at the first pause.
};

}  // namespace hello::load
