#include "workloads/events/event_parser.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace hello::load {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kExcerptSize = 100;

}  // namespace

std::optional<EventParser::Event> EventParser::next(std::string_view& input) {
  while (error_.empty()) {
    std::optional<std::string_view> line = take_line(input);
    if (!line) break;
    if (std::exchange(is_first_line_, false) && line->starts_with(kByteOrderMark))
      line->remove_prefix(kByteOrderMark.size());
    const bool ends_event = line->empty();
    if (!ends_event) read_field(*line);
    line_.clear();
    if (!ends_event) continue;
    Event event;
    if (std::exchange(has_type_, false)) event.type = type_;
    if (std::exchange(has_data_, false)) event.data = data_;
    if (std::exchange(has_id_, false)) event.id = id_;
    if (event.data || event.id) return event;
  }
  return std::nullopt;
}

std::optional<std::string_view> EventParser::take_line(std::string_view& input) {
  if (input.empty()) return std::nullopt;
  if (std::exchange(follows_carriage_return_, false) && input.front() == '\n') input.remove_prefix(1);
  const auto end = std::ranges::find_if(input, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view text(input.begin(), end);
  if (line_.size() + text.size() > kLargestEvent) {
    fail_as_too_large();
    return std::nullopt;
  }
  if (end == input.end()) {
    line_ += std::exchange(input, {});
    return std::nullopt;
  }
  follows_carriage_return_ = *end == '\r';
  input.remove_prefix(text.size() + 1);
  return line_.empty() ? text : std::string_view(line_ += text);
}

void EventParser::read_field(std::string_view line) {
  if (line.front() == ':') return;
  if (!is_utf8(line)) {
    error_ = "a line that is not UTF-8: '" + std::string(line.substr(0, kExcerptSize)) + "'";
    return;
  }
  const std::string_view name = take_until(line, ':');
  if (line.starts_with(' ')) line.remove_prefix(1);
  if (name == "data") {
    if (!std::exchange(has_data_, true)) {
      data_ = line;
    } else if (data_.size() + line.size() < kLargestEvent) {
      data_.append(1, '\n').append(line);
    } else {
      fail_as_too_large();
    }
  } else if (name == "id" && line.find('\0') == std::string_view::npos) {
    has_id_ = true;
    id_ = line;
  } else if (name == "event") {
    has_type_ = true;
    type_ = line;
  }
}

void EventParser::fail_as_too_large() {
  error_ = "an event over the limit of " + format_size(kLargestEvent);
}

}  // namespace hello::load
