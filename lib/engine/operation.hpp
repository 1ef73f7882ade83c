#pragma once

#include <boost/intrusive/list.hpp>
#include <string_view>

#include "engine/ledger/recorder.hpp"
#include "engine/user_agent.hpp"
#include "http/client/call.hpp"

namespace hello::load {

class Operation;
class Session;

/// How late the generator was to write a request.
struct Lateness {
  Duration whole{};
  Duration taken_off{};  ///< Its due time was put off by this much.
};

/// One use of an operation, from its start to its end in the ledger. The engine begins it, and it ends
/// exactly once: a second end throws, and one that its operation leaves open at the end of the run is
/// unfinished.
class Attempt : public boost::intrusive::list_base_hook<> {
 public:
  explicit Attempt(Operation& operation) : operation_(operation) {}

  bool is_open() const { return is_linked(); }
  Session& session() const { return *session_; }
  /// For the figures of the workload.
  Recorder& recorder() const;
  const RequestRecord& record() const { return record_; }
  /// Whether the run is only waiting for it to end, or its user has been sent away.
  bool is_winding_down(TimePoint now) const;

  /// The answer has begun. `status` is 0 in a protocol that has none.
  void answered(TimePoint first_byte, int status) {
    record_.first_byte = first_byte;
    record_.status = status;
  }
  /// The server has shown that it is still at work on it, so `--timeout` starts again.
  void heard(TimePoint now);
  /// Its time counts from `due`, and not from when its turn was due.
  void count_from(TimePoint due) { record_.due = record_.sent = due; }
  void set_resends(std::uint32_t resends) { record_.resends = resends; }

  // Its ends.
  void succeed(const Recorder::Success& success, TimePoint end);
  void fail(std::string_view cause, const Recorder::Explain& explain, TimePoint end);
  void time_out(const Recorder::Explain& explain, TimePoint now);
  /// It was healthy when the run closed it.
  void leave_open(const Recorder::Open& open, TimePoint now);

  /// It was one wait inside something longer, whose `record` its operation puts in the ledger itself.
  void end_wait(UserAgent::Outcome outcome, TimePoint now);

  // For the engine.
  Operation& operation() const { return operation_; }
  void begin(UserAgent& agent, Session& session, TimePoint due, TimePoint now);
  TimePoint waiting_since() const { return waiting_since_; }
  /// Ends it in any case, as the run does.
  void cut_off(TimePoint now);

 private:
  void close();
  /// For one that ends in the latency.
  void close(TimePoint end);

  Operation& operation_;
  UserAgent* agent_ = nullptr;
  Session* session_ = nullptr;
  RequestRecord record_;
  Lateness lateness_;
  TimePoint waiting_since_;
};

/// Something that a user does and that the ledger accounts for, such as a request, a stream or a message. A
/// user keeps its operations and uses them again, so that starting one allocates nothing. Its `attempt` is
/// open in each of these calls.
class Operation : public Describer {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  virtual void start(TimePoint now) = 0;
  /// In place of `start`, when no connection can be made. It must end the attempt.
  virtual void fail_to_connect(const http::Failure& failure, TimePoint now) = 0;
  /// Nothing has been heard for `--timeout`. It must end the attempt.
  virtual void time_out(TimePoint now) = 0;
  /// The attempt has begun to wind down. One that would never end by itself ends once it has shown life.
  virtual void wind_down() {}
  /// The run is over, and the session is about to be closed. It may end the attempt.
  virtual void cut_off(TimePoint /*now*/) {}

  Attempt attempt{*this};
  std::size_t step = 0;  ///< An index into the workload's `step_names`, if it has any.
  /// In its place, if the workload's steps are `kNamedInRun`. Empty for an operation of no step.
  std::string_view step_name;

 protected:
  ~Operation() = default;
};

}  // namespace hello::load
