#include "workloads/http/stream.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "engine/session.hpp"

namespace hello::load {

stats::FigureIndex declare_messages(stats::Figures& figures) {
  return declare(figures, {.name = "messages",
                           .label = "Messages",
                           .kind = stats::Figure::Kind::kCount,
                           .unit = "received",
                           .rate_name = "message_rate",
                           .is_by_second = true});
}

void StreamFigures::note_messages(Recorder& recorder, const RequestRecord& stream, std::uint32_t count,
                                  TimePoint previous, TimePoint now) const {
  recorder.count(messages, count, now);
  recorder.progressed(now);
  if (!recorder.reaches_window(stream, now)) return;
  const bool is_gap = previous != kNever;
  recorder.figure(is_gap ? gap : first_message).times.record(now - (is_gap ? previous : stream.due));
  recorder.figure(gap).times.record({}, count - 1);
}

void Stream::start(TimePoint now) {
  last_message_ = kNever;
  bytes_in_window_ = 0;
  is_broken_ = was_probed_ = false;
  if (review_) review_->cancel();
  Request::start(now);
}

bool Stream::has_wrong_header() const {
  const std::string_view cause = has_begun_response() ? check_.verdict() : "";
  return !cause.empty() && cause != "body_mismatch";
}

void Stream::on_body(std::string_view piece) {
  const bool is_first = check_.body_size() == 0;
  Request::on_body(piece);
  if (is_broken_ || piece.empty()) return;
  // An error page may go on for ever too.
  is_broken_ = is_first && has_wrong_header();
  if (is_broken_) return review_soon();

  Recorder& recorder = attempt.recorder();
  const TimePoint now = connection().arrival();
  const StreamReader::Found found = reader_.read(piece);
  if (recorder.is_in_window(now)) bytes_in_window_ += piece.size();
  if (found.messages > 0)
    figures_.note_messages(recorder, attempt.record(), found.messages, std::exchange(last_message_, now),
                           now);
  if (on_found(found, now)) attempt.heard(now);
  is_broken_ = found.is_broken;
  if (is_broken_ || attempt.is_winding_down(now)) review_soon();
}

void Stream::wind_down() {
  is_broken_ = is_broken_ || (has_begun_response() && reader_.fault(/*has_ended=*/false));
  if (is_broken_) return review_soon();
  was_probed_ = has_begun_response() && !reader_.must_end();
  if (was_probed_) connection().probe();
}

void Stream::on_alive() {
  if (was_probed_) review_soon();
}

void Stream::review_soon() {
  if (!review_) review_.emplace(attempt.session().loop(), [this] { review(); });
  if (!review_->pending()) review_->start_soon();
}

/// The stream is broken, or has shown life while it was winding down.
void Stream::review() {
  if (!attempt.is_open()) return;
  // Until the drain is over, it may still bring its first message or the text that is expected.
  if (!is_broken_ && (reader_.must_end() || last_message_ == kNever || check_.verdict() == "body_mismatch"))
    return;
  cancel();
  close(attempt.session().loop().now());
}

void Stream::cut_off(TimePoint now) {
  Request::cut_off(now);
  // Keep-alives bring a stream that owes messages no nearer to its end.
  const bool is_wedged = reader_.must_end() && last_message_ < now - attempt.session().timeout();
  if (has_begun_response() && (!is_wedged || fault(/*has_ended=*/false))) return close(now);
  stop_listening(Fate::kGivenUp, now);
}

/// A stream that had been silent for `--timeout` would have ended before this.
void Stream::close(TimePoint now) {
  if (const std::optional<CheckFailure> failure = fault(/*has_ended=*/false)) return fail(*failure, now);
  if (last_message_ == kNever) {
    stop_listening(Fate::kGivenUp, now);
    return fail(
        {"missing", {"at least one message", "none in " + format_duration(now - attempt.record().sent)}},
        now);
  }
  stop_listening(Fate::kLeftOpen, now);
  note_end(/*is_valid=*/true, now);
  attempt.leave_open({bytes_in_window_, reader_.must_end()}, now);
}

void Stream::stop_listening(Fate fate, TimePoint now) {
  Recorder& recorder = attempt.recorder();
  if (!recorder.reaches_window(attempt.record(), now)) return;
  const bool is_gap = last_message_ != kNever;
  if (fate != Fate::kCompleted)
    recorder.figure(is_gap ? figures_.gap : figures_.first_message)
        .cut_off.record(now - (is_gap ? last_message_ : attempt.record().due));
  on_fate(fate, now);
}

std::optional<CheckFailure> Stream::fault(bool has_ended) const {
  const std::string_view cause = check_.verdict();
  // A body that is still arriving cannot be blamed for what it lacks, if there is a better reason or hope.
  const bool is_premature = cause == "body_mismatch" && !has_ended && (is_broken_ || reader_.must_end());
  if (!cause.empty() && !is_premature) return CheckFailure{cause, check_.explain()};
  return reader_.fault(has_ended && !is_broken_);
}

void Stream::on_complete(const http::Completion& completion) {
  std::optional<CheckFailure> failure = fault(/*has_ended=*/true);
  if (!failure) failure = sender_.check(check_);
  if (failure) return fail(*failure, completion.time);
  stop_listening(Fate::kCompleted, completion.time);
  succeed({completion.body_sent, check_.body_size()}, completion.time);
}

void Stream::end_as_late(TimePoint now) {
  if (has_wrong_header()) return fail({check_.verdict(), check_.explain()}, now);
  if (const auto fault = has_begun_response() ? reader_.fault(/*has_ended=*/false) : std::nullopt)
    return fail(*fault, now);
  stop_listening(Fate::kGivenUp, now);
  const auto explain = [&] {
    return Mismatch{"more of the stream within " + format_duration(attempt.session().timeout()),
                    has_begun_response() ? fmt::format("status {} and {} of body by then", check_.status(),
                                                       format_size(check_.body_size()))
                                         : "nothing"};
  };
  Request::end_as_late(explain, now);
}

}  // namespace hello::load
