#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace hello::load {

/// Splits a `text/event-stream` into events as a browser does, wherever its pieces begin and end. Unlike a
/// browser, it fails at text that is not UTF-8.
class EventParser {
 public:
  /// The most bytes in one event, or in one line.
  static constexpr std::size_t kLargestEvent = 16 * kMiB;

  /// The views last until the parser's next call.
  struct Event {
    std::string_view type;                 ///< Empty if the event names none.
    std::optional<std::string_view> data;  ///< Without it, the lines only set the id, and are no message.
    std::optional<std::string_view> id;    ///< Only if this event has a line for it.
  };

  /// Removes bytes from the front of `input`, up to the end of the next event. Returns nothing once `input`
  /// is used up, or the stream is malformed.
  std::optional<Event> next(std::string_view& input);

  /// Why the stream is malformed, or empty. It may hold the peer's raw bytes.
  const std::string& error() const { return error_; }

  /// Whether a stream that ended here would lose part of an event.
  bool is_inside_event() const { return has_data_ || has_id_ || (!line_.empty() && line_[0] != ':'); }

 private:
  /// The next whole line, without its ending.
  std::optional<std::string_view> take_line(std::string_view& input);
  void read_field(std::string_view line);
  void fail_as_too_large();

  std::string line_;  ///< The start of a line that spans pieces.
  std::string data_;
  std::string id_;
  std::string type_;
  std::string error_;
  bool has_data_ = false;
  bool has_id_ = false;
  bool has_type_ = false;
  bool is_first_line_ = true;
  bool follows_carriage_return_ = false;
};

}  // namespace hello::load
