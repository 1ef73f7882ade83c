#include "workloads/chat/chat_reader.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace hello::load {
namespace {

using JsonElement = simdjson::simdjson_result<simdjson::dom::element>;

constexpr std::size_t kExcerptSize = 180;
constexpr std::uint64_t kMostTokens = 1'000'000'000;

/// Empty unless it is text.
std::string_view text_of(const JsonElement& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool is_set(const JsonElement& value) {
  return value.error() == simdjson::SUCCESS && !value.is_null();
}

/// The bytes that the model wrote in one choice of either endpoint.
struct Output {
  std::size_t answer = 0;
  std::size_t reasoning = 0;
  bool has_blank = false;  ///< Beside a word, in the answer's text.
};

/// Gives the pieces of the answer's text to `text_check`.
Output read_output(const JsonElement& choice, ResponseCheck& text_check) {
  Output output;
  const auto add_text = [&](const JsonElement& value) {
    const std::string_view text = text_of(value);
    output.answer += text.size();
    output.has_blank |= text.find(' ') != std::string_view::npos && !trim(text).empty();
    if (!text.empty()) text_check.on_body(text);
  };
  const JsonElement delta = choice["delta"];
  output.reasoning = std::max(text_of(delta["reasoning_content"]).size(), text_of(delta["reasoning"]).size());
  add_text(delta["content"]);
  if (simdjson::dom::array parts; delta["content"].get(parts) == simdjson::SUCCESS) {
    for (const simdjson::dom::element part : parts) {
      add_text(part["text"]);
      if (is_set(part["thinking"]))
        output.reasoning += std::max<std::size_t>(1, text_of(part["thinking"].at(0)["text"]).size());
    }
  }
  if (output.answer == 0) add_text(choice["text"]);
  output.answer += text_of(delta["refusal"]).size() + text_of(delta["function_call"]["arguments"]).size();
  if (simdjson::dom::array calls; delta["tool_calls"].get(calls) == simdjson::SUCCESS) {
    for (const simdjson::dom::element call : calls) {
      const JsonElement function = call["function"];
      output.answer +=
          std::max<std::size_t>(1, text_of(function["name"]).size() + text_of(function["arguments"]).size());
    }
  }
  return output;
}

bool is_given_up(std::string_view finish_reason) {
  return finish_reason.ends_with("error") || finish_reason == "abort" ||
         finish_reason == "insufficient_system_resource";
}

}  // namespace

void ChatReader::reset() {
  EventReader::reset();
  text_check_.begin(expected_text_);
  text_check_.on_status(200);
  tokens_.reset();
  reasoning_tokens_ = events_with_blanks_ = 0;
  written_ = answer_ = {};
  has_finish_reason_ = is_done_ = false;
}

std::optional<std::uint64_t> ChatReader::tokens_after_reasoning() const {
  // Too few tokens are left for the answer if the reasoning came as its text, or is not part of the total.
  if (!tokens_ || reasoning_tokens_ + answer_.events > *tokens_) return std::nullopt;
  if (reasoning_tokens_ <= written_.events - answer_.events) return std::nullopt;
  return *tokens_ - reasoning_tokens_;
}

void ChatReader::break_off_at(std::string_view data, std::string_view cause, const char* expected) {
  break_off(cause, expected, "the event '" + std::string(data.substr(0, kExcerptSize)) + "'");
}

void ChatReader::read_event(const EventParser::Event& event, Found& found) {
  const std::string_view data = trim(*event.data);
  if (event.type == "error") return break_off_at(data, "stream_error", "a completion");
  if (data.empty() || event.type == "ping") return;
  if (is_done_) return break_off_at(data, "malformed", "nothing after [DONE]");
  is_done_ = data == "[DONE]";
  if (is_done_) return;

  thread_local simdjson::dom::parser parser;
  const JsonElement chunk = parser.parse(data.data(), data.size());
  if (!chunk.is_object()) return break_off_at(data, "malformed", "a JSON object or [DONE]");
  if (is_set(chunk["error"]) || text_of(chunk["object"]) == "error")
    return break_off_at(data, "stream_error", "a completion");

  std::uint64_t number = 0;
  std::optional<std::uint64_t> running_count;
  if (chunk["sequence_number"].get(number) == simdjson::SUCCESS) sequence().add(number);
  if (chunk["usage"]["completion_tokens"].get(number) == simdjson::SUCCESS) {
    if (number > kMostTokens) return break_off_at(data, "malformed", "at most a billion tokens");
    // A server that does not count fills in a zero.
    if (number > 0) running_count = tokens_ = number;
    if (chunk["usage"]["completion_tokens_details"]["reasoning_tokens"].get(number) == simdjson::SUCCESS)
      reasoning_tokens_ = std::min(number, kMostTokens);
  }

  const JsonElement choice = chunk["choices"].at(0);
  if (!choice.is_object()) return;
  const std::string_view finish_reason = text_of(choice["finish_reason"]);
  if (is_given_up(finish_reason))
    return break_off_at(data, "stream_error", "a completion that the server does not give up");
  has_finish_reason_ = has_finish_reason_ || !finish_reason.empty();
  ++found.messages;
  const Output output = read_output(choice, text_check_);
  if (output.answer + output.reasoning == 0) return;
  ++found.with_text;
  if (output.has_blank) ++events_with_blanks_;
  written_ = {written_.events + 1, written_.bytes + output.answer + output.reasoning, running_count};
  if (output.answer > 0) answer_ = {answer_.events + 1, answer_.bytes + output.answer, running_count};
}

std::optional<CheckFailure> ChatReader::fault_at_end() const {
  if (!has_finish_reason_ || !is_done_) {
    return CheckFailure{
        "truncated",
        {"a finish_reason and then [DONE]",
         is_done_ ? "[DONE] with no finish_reason before it" : "a stream that ended without [DONE]"}};
  }
  if (written_.events == 0)
    return CheckFailure{"body_mismatch", {"a completion with some output", "an empty one"}};
  const auto too_long = [this](std::string got) {
    return CheckFailure{
        "body_mismatch",
        {fmt::format("at most the {} tokens that were asked for", *most_tokens_), std::move(got)}};
  };
  // Without a count, each event with output holds a token at least.
  if (const std::uint64_t count = tokens_.value_or(written_.events); count > most_tokens_.value_or(count))
    return too_long(fmt::format("{} {}", count, tokens_ ? "tokens" : "events with output"));
  // A server may count too few tokens. Events cannot prove that, since a token may be split over several.
  // Words can, since no answer averages two words to a token.
  if (most_tokens_ && events_with_blanks_ / 2 > *most_tokens_) {
    return too_long(fmt::format("{} words or more, though its usage counts {} tokens", events_with_blanks_,
                                tokens_.value_or(0)));
  }
  const std::string_view cause = text_check_.verdict();
  return cause.empty() ? std::nullopt : std::optional(CheckFailure{cause, text_check_.explain()});
}

}  // namespace hello::load
