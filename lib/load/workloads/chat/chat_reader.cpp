#include "load/workloads/chat/chat_reader.hpp"

#include <simdjson.h>

#include "base/text.hpp"

namespace hello::load {
namespace {

using Json = simdjson::simdjson_result<simdjson::dom::element>;

constexpr std::size_t kExcerptSize = 180;
constexpr std::uint64_t kMostTokens = 1'000'000'000;

/// Empty unless it is text.
std::string_view text_of(const Json& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool is_set(const Json& value) {
  return value.error() == simdjson::SUCCESS && !value.is_null();
}

/// The piece of the answer in a choice of either endpoint.
std::string_view answer_in(const Json& choice) {
  const std::string_view content = text_of(choice["delta"]["content"]);
  return content.empty() ? text_of(choice["text"]) : content;
}

/// Whether the model wrote something that is not part of its answer's text.
bool has_other_output(const Json& delta) {
  for (const char* member : {"reasoning_content", "reasoning", "refusal"}) {
    if (!text_of(delta[member]).empty()) return true;
  }
  return is_set(delta["tool_calls"].at(0));
}

}  // namespace

void ChatReader::reset() {
  EventReader::reset();
  text_check_.begin(expected_text_);
  text_check_.on_status(200);
  tokens_.reset();
  has_output_ = has_finish_reason_ = is_done_ = false;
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
  const Json chunk = parser.parse(data.data(), data.size());
  if (!chunk.is_object()) return break_off_at(data, "malformed", "a JSON object or [DONE]");
  if (is_set(chunk["error"]) || text_of(chunk["object"]) == "error")
    return break_off_at(data, "stream_error", "a completion");

  std::uint64_t number = 0;
  if (chunk["sequence_number"].get(number) == simdjson::SUCCESS) sequence().add(number);
  if (chunk["usage"]["completion_tokens"].get(number) == simdjson::SUCCESS) {
    if (number > kMostTokens) return break_off_at(data, "malformed", "at most a billion tokens");
    // A server that does not count fills in a zero.
    if (number > 0) tokens_ = number;
  }

  const Json choice = chunk["choices"].at(0);
  if (!choice.is_object()) return;
  const std::string_view finish_reason = text_of(choice["finish_reason"]);
  if (finish_reason == "error" || finish_reason == "abort")
    return break_off_at(data, "stream_error", "a completion that the server does not give up");
  has_finish_reason_ = has_finish_reason_ || !finish_reason.empty();
  ++found.messages;
  const std::string_view answer = answer_in(choice);
  if (answer.empty() && !has_other_output(choice["delta"])) return;
  ++found.with_text;
  has_output_ = true;
  if (!answer.empty()) text_check_.on_body(answer);
}

std::optional<CheckFailure> ChatReader::fault_at_end() const {
  if (!has_finish_reason_ || !is_done_) {
    return CheckFailure{
        "truncated",
        {"a finish_reason and then [DONE]",
         is_done_ ? "[DONE] with no finish_reason before it" : "a stream that ended without [DONE]"}};
  }
  if (!has_output_) return CheckFailure{"body_mismatch", {"a completion with some output", "an empty one"}};
  const std::string_view cause = text_check_.verdict();
  return cause.empty() ? std::nullopt : std::optional(CheckFailure{cause, text_check_.explain()});
}

}  // namespace hello::load
