#include "workloads/chat/answer.hpp"

#include <cmath>

namespace hello::load {

AnswerFigures::AnswerFigures(stats::Figures& figures)
    : tokens(declare(figures, {"tokens", "Tokens", stats::Figure::Kind::kCount, "written", "token_rate"})),
      first_token(declare(figures, {"first_token", "First token"})),
      per_token(declare(figures, {"per_token", "Per token"})),
      stream(figures) {}

void Answer::start(TimePoint now) {
  first_text_ = kNever;
  texts_ = texts_in_window_ = 0;
  Stream::start(now);
}

bool Answer::on_found(const StreamReader::Found& found, TimePoint now) {
  // Keep-alive comments and empty deltas bring an answer no nearer to its end.
  if (found.with_text == 0) return false;
  Recorder& recorder = attempt.recorder();
  if (first_text_ == kNever) {
    first_text_ = now;
    if (recorder.reaches_window(attempt.record(), now))
      recorder.figure(declared_.first_token).times.record(now - attempt.record().due);
  }
  last_text_ = now;
  texts_ += found.with_text;
  if (recorder.is_in_window(now)) texts_in_window_ += found.with_text;
  return true;
}

void Answer::on_fate(Fate fate, TimePoint now) {
  Recorder& recorder = attempt.recorder();
  if (texts_ == 0) return recorder.figure(declared_.first_token).cut_off.record(now - attempt.record().due);
  if (fate != Fate::kGivenUp) recorder.figure(declared_.tokens).work += texts_in_window_;
  if (fate == Fate::kCompleted && chat_.tokens()) return count_tokens(*chat_.tokens());
  if (fate == Fate::kCompleted) ++declared_.answers_without_usage;
  // Its tokens are not known, so its pace can only break a limit. One that is open counts as if its next
  // token had come just now.
  const double tokens =
      static_cast<double>(texts_) * declared_.tokens_per_text.load(std::memory_order_relaxed);
  const TimePoint end = fate == Fate::kCompleted ? last_text_ : now;
  recorder.figure(declared_.per_token).cut_off.record(from_seconds(to_seconds(end - first_text_) / tokens));
}

void Answer::count_tokens(std::uint64_t written) {
  Recorder& recorder = attempt.recorder();
  const std::uint64_t shown = written - chat_.hidden_tokens();
  const auto texts = static_cast<double>(texts_);
  // An answer in a single event says nothing about the pace.
  if (shown > 1 && texts_ > 1) {
    recorder.figure(declared_.per_token)
        .times.record((last_text_ - first_text_) / static_cast<std::int64_t>(shown - 1));
    declared_.tokens_per_text.store(static_cast<double>(shown) / texts, std::memory_order_relaxed);
  }
  // An answer that lies across an end of the window counts by the share of its texts that came inside.
  stats::Figure& tokens = recorder.figure(declared_.tokens);
  tokens.count += static_cast<std::uint64_t>(
      std::llround(static_cast<double>(written) * static_cast<double>(texts_in_window_) / texts));
  tokens.counted_work += texts_in_window_;
}

}  // namespace hello::load
