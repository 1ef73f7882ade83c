#pragma once

#include <array>
#include <functional>
#include <memory>

#include "engine/operation.hpp"
#include "engine/user.hpp"
#include "http/client/client_connection.hpp"
#include "http/client/cookie_jar.hpp"
#include "workloads/http/request_basis.hpp"
#include "workloads/http/response_check.hpp"
#include "workloads/http/response_clues.hpp"
#include "workloads/http/trace.hpp"

namespace hello::load {

class Browser;

/// One request, and what makes its response valid. Both stay unchanged until it has ended.
struct PreparedRequest {
  const http::ClientRequest* request = nullptr;  ///< Null if the user has nothing to send after all.
  const Expectation* expectation = nullptr;
  std::size_t step = 0;
  std::size_t origin = 0;  ///< Which of the basis's `origins` it goes to.
  bool restarts_clock = false;
  std::string_view step_name;
  std::size_t first_channel = 0;          ///< That of origin 0. The others follow it.
  std::optional<bool> follows_redirects;  ///< If not as the basis says.
  bool outlasts_attempt = false;          ///< Its body goes on after its step has ended.
};

/// Whoever sent a request, and has a say in whether its response is valid.
class Sender {
 public:
  /// Called if the response met the expectation.
  virtual std::optional<CheckFailure> check(const ResponseCheck& /*response*/) { return std::nullopt; }
  /// Called in place of `check` if a complete response did not meet the expectation.
  virtual void on_unexpected(const ResponseCheck& /*response*/) {}
  /// Called if a complete response to the request sent at `sent` failed the expectation or `check`. True if
  /// it only means "not yet" to a sender that is polling.
  virtual bool retries(const ResponseCheck& /*response*/, TimePoint /*sent*/, TimePoint /*now*/) {
    return false;
  }
  /// Called just before the attempt ends as failed.
  virtual void on_failed(std::string_view /*cause*/, TimePoint /*now*/) {}
  /// Null if each of its requests keeps cookies of its own.
  virtual http::CookieJar* cookie_jar() { return nullptr; }
  virtual void on_redirected(std::size_t /*origin*/, std::string_view /*target*/) {}
  /// For the transcript, once the response has been judged.
  virtual StepAccount account() const { return {}; }
  /// The sender's own values that must not appear in a report.
  virtual std::vector<std::string> secrets() const { return {}; }

 protected:
  ~Sender() = default;
};

/// The operation that sends a request, and checks its response piece by piece.
class Request : public Operation, protected http::Call {
 public:
  /// Both outlive it.
  Request(const RequestBasis& basis, Sender& sender);
  ~Request() override;

  void prepare(const PreparedRequest& prepared) {
    prepared_ = prepared;
    step = prepared.step;
    step_name = prepared.step_name;
  }
  /// Frees the kept body, for a user that is about to pause.
  void release_memory() { std::exchange(check_, {}); }

  void start(TimePoint now) override;
  void fail_to_connect(const http::Failure& failure, TimePoint now) override;
  void time_out(TimePoint now) override;
  void cut_off(TimePoint now) override;
  const http::ClientConnection* describe(stats::RequestSample& sample, ShownUrls& shown) const override;

 protected:
  void on_status(int status, TimePoint first_byte) override {
    attempt.answered(first_byte, status);
    check_.on_status(status);
  }
  void on_field(std::string_view name, std::string_view value) override {
    check_.on_field(name, value);
    if (ResponseClues::may_be_in(name)) [[unlikely]]
      note_clue(name, value);
  }
  void on_body(std::string_view piece) override { check_.on_body(piece); }
  void on_trailer(std::string_view name, std::string_view value) override { Request::on_field(name, value); }
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;

  // Each of these ends the attempt.
  virtual void succeed(const Recorder::Success& success, TimePoint end);
  virtual void end_as_late(TimePoint now);
  void fail(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint end,
            std::string_view place = {});
  void fail(const CheckFailure& failure, TimePoint end);
  void end_as_late(const std::function<Mismatch()>& explain, TimePoint now);

  /// Call it just before the attempt ends in any other way.
  void note_end(bool is_valid, TimePoint now);
  /// Takes the call from its connection. The callbacks of `Call` may not do that.
  void cancel();
  /// The connection that has the call now.
  http::ClientConnection& connection() const;
  /// Its connection has been closed, with no callback.
  void forget_call();
  bool has_begun_response() const { return attempt.record().first_byte != kNever; }

  Sender& sender_;
  PreparedRequest prepared_;
  ResponseCheck check_;

  Recorder::Explanation explanation_of(Mismatch mismatch) const;

 private:
  void note_resends();
  void note_clue(std::string_view name, std::string_view value);
  void begin_trace();
  std::array<std::vector<std::string>, 3> known_secrets() const;

  const RequestBasis& basis_;
  std::unique_ptr<Browser> browser_;      ///< Null if a plain call will do.
  std::unique_ptr<ResponseClues> clues_;  ///< Null until a response has had one.
  std::unique_ptr<Trace> trace_;
  bool was_sent_ = false;  ///< Otherwise the call still holds the figures of an earlier attempt.
};

/// A user that sends one request at a time, as a `Request` or as a kind of it.
template <typename Exchange = Request>
class RequestUser : public User, public Sender {
 public:
  template <typename... More>
  explicit RequestUser(const RequestBasis& basis, More&&... more)
      : exchange_(basis, *this, std::forward<More>(more)...) {}

  /// Builds the request that `next` announced. `number` is as for `take_turn`.
  virtual PreparedRequest prepare(std::uint64_t number) = 0;

  Turn take_turn(std::uint64_t number) final {
    const PreparedRequest prepared = prepare(number);
    if (prepared.request == nullptr) [[unlikely]]
      return {};
    exchange_.prepare(prepared);
    return {{&operation_, 1}, prepared.restarts_clock};
  }

 protected:
  Exchange exchange_;

 private:
  Operation* const operation_ = &exchange_;
};

/// Sends the same request again and again. What `prepared` points to belongs to the workload.
template <typename Exchange = Request>
class RepeatingUser final : public RequestUser<Exchange> {
 public:
  template <typename... More>
  RepeatingUser(const RequestBasis& basis, PreparedRequest prepared, More&&... more)
      : RequestUser<Exchange>(basis, std::forward<More>(more)...), prepared_(prepared) {}
  PreparedRequest prepare(std::uint64_t /*number*/) override { return prepared_; }

 private:
  PreparedRequest prepared_;
};

}  // namespace hello::load
