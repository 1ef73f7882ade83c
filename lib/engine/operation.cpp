#include "engine/operation.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/session.hpp"

namespace hello::load {

Recorder& Attempt::recorder() const {
  return session_->thread().recorder;
}

bool Attempt::is_winding_down(TimePoint now) const {
  return agent_->stay == UserAgent::Stay::kThisTurn || recorder().is_winding_down(now);
}

void Attempt::begin(UserAgent& agent, Session& session, TimePoint due, TimePoint now) {
  if (is_open()) throw std::logic_error("an operation was started while it was in flight");
  agent_ = &agent;
  session_ = &session;
  record_ = {.due = due, .sent = now, .step = operation_.step, .describer = &operation_};
  lateness_ = session.thread().lateness;
  waiting_since_ = now;
  recorder().find_step(record_, operation_.step_name);
  session.on_attempt_began(*this);
}

void Attempt::heard(TimePoint now) {
  waiting_since_ = now;
  auto& in_flight = session_->thread().in_flight;
  in_flight.splice(in_flight.end(), in_flight, in_flight.iterator_to(*this));
}

void Attempt::close() {
  if (!is_open()) throw std::logic_error("an attempt ended twice");
  session_->on_attempt_ended(*this);
}

void Attempt::close(TimePoint end) {
  close();
  ThreadContext& thread = session_->thread();
  if (!thread.loop.times_arrivals()) return;
  thread.stall_watch.note_answer({waiting_since_, std::max(waiting_since_, end)});
  if (lateness_.taken_off == Duration()) return;
  if (!thread.in_flight.empty())
    thread.stall_watch.note_wait({thread.in_flight.front().waiting_since(), end});
  record_.due -=
      std::min(lateness_.taken_off, thread.stall_watch.stalled_after(record_.due - lateness_.taken_off));
}

void Attempt::succeed(const Recorder::Success& success, TimePoint end) {
  close(end);
  if (session_->loop().times_arrivals())
    recorder().was_late(std::max(lateness_.whole, session_->loop().now() - end), end);
  recorder().valid(record_, success, end);
  agent_->on_attempt_ended(UserAgent::Outcome::kValid, end);
}

void Attempt::fail(std::string_view cause, const Recorder::Explain& explain, TimePoint end) {
  close(end);
  recorder().failed(record_, cause, explain, end);
  agent_->on_attempt_ended(UserAgent::Outcome::kFailed, end);
}

void Attempt::time_out(const Recorder::Explain& explain, TimePoint now) {
  close(now);
  recorder().timed_out(record_, session_->timeout(), explain, now);
  agent_->on_attempt_ended(UserAgent::Outcome::kFailed, now);
}

void Attempt::leave_open(const Recorder::Open& open, TimePoint now) {
  close();
  recorder().left_open(record_, open, now);
  agent_->on_attempt_ended(UserAgent::Outcome::kCutOff, now);
}

void Attempt::end_wait(UserAgent::Outcome outcome, TimePoint now) {
  if (outcome != UserAgent::Outcome::kFailed) record_.first_byte = std::min(record_.first_byte, now);
  close();
  agent_->on_attempt_ended(outcome, now);
}

void Attempt::cut_off(TimePoint now) {
  agent_->stay = UserAgent::Stay::kThisTurn;
  operation_.cut_off(now);
  if (!is_open()) return;
  close(now);
  recorder().unfinished(record_, now);
  agent_->on_attempt_ended(UserAgent::Outcome::kCutOff, now);
}

}  // namespace hello::load
