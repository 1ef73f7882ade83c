// How a user agent follows a response that is a stream. The declarations are in user_agent.hpp.

#include <fmt/format.h>

#include "base/units.hpp"
#include "engine/connection.hpp"
#include "engine/stream_reader.hpp"
#include "engine/user_agent.hpp"

namespace hello::load {

void UserAgent::begin_stream(TimePoint now) {
  ThreadContext& thread = connection_.thread();
  if (!stream_) stream_ = std::make_unique<FollowedStream>(thread.loop, [this] { close_stream_if_over(); });
  stream_->record = {.awaits_text = prepared_.reader->expects_text()};
  stream_->last_heard = now;
  stream_->is_broken = stream_->was_left_open = false;
  thread.recorder.stream_began();
}

void UserAgent::read_stream(std::string_view piece) {
  if (stream_->is_broken || piece.empty()) return;
  if (!prepared_.expectation->statuses.contains(record_.status)) return;
  ThreadContext& thread = connection_.thread();
  const TimePoint now = thread.loop.now();
  const StreamReader::Found found = prepared_.reader->read(piece);
  // Keep-alive comments show that a feed is alive, but bring an answer no nearer to its end.
  if (found.messages > 0 || !stream_->record.awaits_text) {
    stream_->last_heard = now;
    thread.in_flight.splice(thread.in_flight.end(), thread.in_flight, thread.in_flight.iterator_to(*this));
  }
  thread.recorder.stream_advanced(record_, stream_->record, found.messages, found.with_text, piece.size(),
                                  now);
  stream_->is_broken = found.is_broken;
  if (found.is_broken || is_done_listening(now)) review_stream();
}

bool UserAgent::is_done_listening(TimePoint now) const {
  return stay == Stay::kThisRequest || connection_.thread().recorder.is_winding_down(now);
}

void UserAgent::review_stream() {
  if (prepared_.reader != nullptr && !stream_->review.pending()) stream_->review.start_soon();
}

void UserAgent::close_stream_if_over() {
  if (!is_linked() || prepared_.reader == nullptr) return;
  const TimePoint now = connection_.thread().loop.now();
  if (!stream_->is_broken) {
    if (!is_done_listening(now) || prepared_.reader->must_end()) return;
    // Until the drain is over, it may still bring its first message or the text that is expected.
    if (stream_->record.last_message == kNever || check_.verdict() == "body_mismatch") return;
  }
  connection_.cancel(*this);
  const bool has_fault = stream_fault(/*has_ended=*/false).has_value();
  record_open_stream(now);
  stream_->was_left_open = !has_fault;
  end_request(now, !has_fault);
}

std::optional<CheckFailure> UserAgent::stream_fault(bool has_ended) const {
  const std::string_view cause = check_.verdict();
  // A body that is still arriving cannot be blamed for what it lacks, if there is a better reason or hope.
  const bool is_premature =
      cause == "body_mismatch" && !has_ended && (stream_->is_broken || prepared_.reader->must_end());
  if (!cause.empty() && !is_premature) return CheckFailure{cause, check_.explain()};
  return prepared_.reader->fault(has_ended && !stream_->is_broken);
}

void UserAgent::complete_stream(const http::Completion& completion) {
  const TimePoint end = completion.time;
  std::optional<CheckFailure> failure = stream_fault(/*has_ended=*/true);
  if (!failure) failure = user_->check(check_);
  if (failure)
    return fail(
        failure->cause, [&] { return failure->mismatch; }, end, failure->place);
  Recorder& recorder = connection_.thread().recorder;
  recorder.valid(record_, completion.body_sent, check_.body_size(), end);
  recorder.stream_completed(record_, stream_->record, prepared_.reader->tokens(),
                            prepared_.reader->hidden_tokens(), end);
  end_request(end, true);
}

void UserAgent::record_open_stream(TimePoint now) {
  ThreadContext& thread = connection_.thread();
  record_.resends = times_resent();
  const Recorder::Stream& stream = stream_->record;
  if (const auto failure = record_.status != 0 ? stream_fault(/*has_ended=*/false) : std::nullopt) {
    const auto explain = [&] { return without_secrets(failure->mismatch); };
    return thread.recorder.failed(record_, failure->cause, explain, now);
  }
  const bool has_message = stream.last_message != kNever;
  const bool must_end = prepared_.reader->must_end();
  const bool is_healthy = must_end ? has_message : check_.body_size() > 0;
  if (is_healthy) return thread.recorder.left_open(record_, stream, has_message && !must_end, now);
  thread.recorder.stream_fell_silent(record_, stream, now);
  thread.recorder.unfinished(record_, now);
}

void UserAgent::time_out_stream(TimePoint now) {
  ThreadContext& thread = connection_.thread();
  const auto explain = [&] {
    return without_secrets({"more of the stream within " + format_duration(thread.timeout()),
                            record_.status == 0
                                ? "nothing"
                                : fmt::format("status {} and {} of body by then", record_.status,
                                              format_size(check_.body_size()))});
  };
  thread.recorder.stream_fell_silent(record_, stream_->record, now);
  thread.recorder.timed_out(record_, thread.timeout(), explain, now);
  end_request(now, false);
}

}  // namespace hello::load
