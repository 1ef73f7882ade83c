#pragma once

#include <atomic>

#include "workloads/chat/chat_reader.hpp"
#include "workloads/http/stream.hpp"

namespace hello::load {

struct AnswerFigures {
  explicit AnswerFigures(stats::Figures& figures);

  stats::FigureIndex tokens;
  stats::FigureIndex first_token;
  stats::FigureIndex per_token;
  StreamFigures stream;
  /// How many tokens an event held in the last answer that said so. Until its end, an answer shows only
  /// events.
  mutable std::atomic<double> tokens_per_text = 1;
  mutable std::atomic<std::uint64_t> answers_without_usage = 0;
};

/// A language model's answer, with the figures of its tokens. A text is a message that holds some output.
class Answer final : public Stream {
 public:
  /// All arguments outlive it.
  Answer(const RequestBasis& basis, Sender& sender, ChatReader& reader, const AnswerFigures& figures)
      : Stream(basis, sender, reader, figures.stream), chat_(reader), declared_(figures) {}

  void start(TimePoint now) override;

 private:
  /// The first instant with output, and all that came by then.
  struct Beginning {
    void note(TimePoint now, const ChatReader::Written& so_far);

    TimePoint time = kNever;
    ChatReader::Written written;
  };

  bool on_found(const StreamReader::Found& found, TimePoint now) override;
  void on_fate(Fate fate, TimePoint now) override;
  void count_tokens(std::uint64_t written);
  /// Times the tokens that came after `from`, if any did. `all` is the output that has `tokens`.
  bool record_pace(const Beginning& from, const ChatReader::Written& all, std::uint64_t tokens);

  const ChatReader& chat_;
  const AnswerFigures& declared_;
  Beginning first_;
  Beginning first_after_reasoning_;
  TimePoint last_text_ = kNever;
  std::uint64_t texts_ = 0;
  std::uint64_t texts_in_window_ = 0;
};

}  // namespace hello::load
