#pragma once

#include "workloads/events/event_reader.hpp"

namespace hello::load {

/// Checks a streamed completion in OpenAI's form. A message is an event that has a choice. The stream is
/// valid if it has some output, a finish reason and `[DONE]`, and no error.
class ChatReader : public EventReader {
 public:
  /// `expected_text` is for the answer as its pieces add up, and outlives the reader. `most_tokens` is the
  /// limit that the request sets.
  ChatReader(std::optional<std::uint64_t> expected_messages, const Expectation& expected_text,
             std::optional<std::uint64_t> most_tokens = {})
      : EventReader(expected_messages), expected_text_(expected_text), most_tokens_(most_tokens) {}

  /// How much output has come.
  struct Written {
    std::uint64_t events = 0;
    std::uint64_t bytes = 0;
    std::optional<std::uint64_t> tokens;  ///< Some servers give their running count with each event.
  };

  void reset() override;

  bool must_end() const override { return true; }
  void set_most_tokens(std::optional<std::uint64_t> limit) { most_tokens_ = limit; }
  /// The answer's text, as far as `expected_text` keeps it.
  const ResponseCheck& text() const { return text_check_; }
  /// The server's own count of the tokens that it wrote.
  std::optional<std::uint64_t> tokens() const { return tokens_; }
  /// The tokens of the answer alone. Empty unless the reasoning had more tokens than events, as when a model
  /// summarises it or keeps it to itself.
  std::optional<std::uint64_t> tokens_after_reasoning() const;

  const Written& written() const { return written_; }
  const Written& written_after_reasoning() const { return answer_; }

 private:
  void read_event(const EventParser::Event& event, Found& found) override;
  std::optional<CheckFailure> fault_at_end() const override;
  void break_off_at(std::string_view data, std::string_view cause, const char* expected);

  const Expectation& expected_text_;
  std::optional<std::uint64_t> most_tokens_;
  ResponseCheck text_check_;
  std::optional<std::uint64_t> tokens_;
  std::uint64_t reasoning_tokens_ = 0;
  std::uint64_t events_with_blanks_ = 0;
  Written written_;
  Written answer_;
  bool has_finish_reason_ = false;
  bool is_done_ = false;
};

}  // namespace hello::load
