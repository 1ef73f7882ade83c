#pragma once

#include "workloads/events/event_reader.hpp"

namespace hello::load {

/// Checks a streamed completion in OpenAI's form. A message is an event that has a choice. The stream is
/// valid if it has some output, a finish reason and `[DONE]`, and no error.
class ChatReader final : public EventReader {
 public:
  /// `expected_text` is for the answer as its pieces add up, and outlives the reader.
  ChatReader(std::optional<std::uint64_t> expected_messages, const Expectation& expected_text)
      : EventReader(expected_messages), expected_text_(expected_text) {}

  void reset() override;

  bool must_end() const override { return true; }
  /// The server's own count of the tokens that it wrote.
  std::optional<std::uint64_t> tokens() const { return tokens_; }
  /// How many of those the stream did not show, because the model keeps its reasoning to itself.
  std::uint64_t hidden_tokens() const;

 private:
  void read_event(const EventParser::Event& event, Found& found) override;
  std::optional<CheckFailure> fault_at_end() const override;
  void break_off_at(std::string_view data, std::string_view cause, const char* expected);

  const Expectation& expected_text_;
  ResponseCheck text_check_;
  std::optional<std::uint64_t> tokens_;
  std::uint64_t reasoning_tokens_ = 0;
  std::uint64_t outputs_ = 0;  ///< Events with output.
  bool shows_reasoning_ = false;
  bool has_finish_reason_ = false;
  bool is_done_ = false;
};

}  // namespace hello::load
