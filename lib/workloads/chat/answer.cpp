#include "workloads/chat/answer.hpp"

#include <algorithm>
#include <cmath>

namespace hello::load {

AnswerFigures::AnswerFigures(stats::Figures& figures)
    : tokens(declare(figures, {"tokens", "Tokens", stats::Figure::Kind::kCount, "written", "token_rate"})),
      first_token(declare(figures, {"first_token", "First token"})),
      per_token(declare(figures, {"per_token", "Per token"})),
      stream(figures) {}

void Answer::start(TimePoint now) {
  first_ = first_after_reasoning_ = {};
  texts_ = texts_in_window_ = 0;
  Stream::start(now);
}

bool Answer::on_found(const StreamReader::Found& found, TimePoint now) {
  // Keep-alive comments and empty deltas bring an answer no nearer to its end.
  if (found.with_text == 0) return false;
  Recorder& recorder = attempt.recorder();
  if (first_.time == kNever && recorder.reaches_window(attempt.record(), now))
    recorder.figure(declared_.first_token).times.record(now - attempt.record().due);
  first_.note(now, chat_.written());
  first_after_reasoning_.note(now, chat_.written_after_reasoning());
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
  // Without a count of tokens the pace is an estimate, so it is recorded as cut off: it can break a limit,
  // but not help to meet one. An unfinished answer counts as if its next token had come just now.
  const double tokens =
      static_cast<double>(texts_) * declared_.tokens_per_text.load(std::memory_order_relaxed);
  const TimePoint end = fate == Fate::kCompleted ? last_text_ : now;
  recorder.figure(declared_.per_token).cut_off.record(from_seconds(to_seconds(end - first_.time) / tokens));
}

void Answer::Beginning::note(TimePoint now, const ChatReader::Written& so_far) {
  if (so_far.events > 0 && now <= time) *this = {now, so_far};
}

bool Answer::record_pace(const Beginning& from, const ChatReader::Written& all, std::uint64_t tokens) {
  const ChatReader::Written& early = from.written;
  const std::uint64_t later_events = all.events - early.events;
  // Output that came all at once says nothing about the pace.
  if (later_events == 0) return false;
  // A server may hold many tokens back for its first output. Unless it counts them, their bytes tell.
  const double later_share = 1 - static_cast<double>(early.bytes) / static_cast<double>(all.bytes);
  auto later = static_cast<std::uint64_t>(std::llround(static_cast<double>(tokens) * later_share));
  if (tokens >= all.events) later = std::clamp(later, later_events, tokens - early.events);
  if (early.tokens && early.tokens < chat_.tokens()) later = *chat_.tokens() - *early.tokens;
  if (later == 0) return false;
  attempt.recorder()
      .figure(declared_.per_token)
      .times.record((last_text_ - from.time) / static_cast<std::int64_t>(later));
  declared_.tokens_per_text.store(static_cast<double>(later) / static_cast<double>(later_events),
                                  std::memory_order_relaxed);
  return true;
}

void Answer::count_tokens(std::uint64_t written) {
  Recorder& recorder = attempt.recorder();
  const auto texts = static_cast<double>(texts_);
  const std::optional<std::uint64_t> answered = chat_.tokens_after_reasoning();
  const ChatReader::Written& answer = chat_.written_after_reasoning();
  const bool is_timed = answered && record_pace(first_after_reasoning_, answer, *answered);
  if (!is_timed) record_pace(first_, chat_.written(), written);
  // An answer that lies across an end of the window counts by the share of its texts that came inside.
  stats::Figure& tokens = recorder.figure(declared_.tokens);
  tokens.count += static_cast<std::uint64_t>(
      std::llround(static_cast<double>(written) * static_cast<double>(texts_in_window_) / texts));
  tokens.counted_work += texts_in_window_;
}

}  // namespace hello::load
