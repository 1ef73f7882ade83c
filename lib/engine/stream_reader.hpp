#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/user.hpp"

namespace hello::load {

/// Finds and checks the messages in a response that is a stream. A user resets its reader in `prepare`, and
/// names it in `PreparedRequest::reader`. The reader gets the body only if the status is an expected one.
///
/// The user agent times the messages. For a stream, `--timeout` bounds each silence and not the whole
/// response, and one that is healthy when the run ends is no failure.
class StreamReader {
 public:
  /// What one piece of the body completed.
  struct Found {
    std::uint32_t messages = 0;
    std::uint32_t with_text = 0;  ///< Of those, how many hold a language model's output.
    /// Reading on is of no use, so the request is cancelled. `fault` must then say why.
    bool is_broken = false;
  };

  /// Not called again after a piece that broke the stream.
  virtual Found read(std::string_view piece) = 0;

  /// The first fault so far. `has_ended` tells whether the response is complete.
  virtual std::optional<CheckFailure> fault(bool has_ended) const = 0;

  /// Whether only its end can make the stream valid. Such a stream may go on after the window, like any
  /// request. Any other is closed when the window ends, and is valid if
  /// it has brought a message.
  virtual bool must_end() const { return false; }

  /// Whether a language model's output is awaited, so that a wait for it counts even if none comes. Only a
  /// message then ends a silence.
  virtual bool expects_text() const { return false; }

  /// The server's own count of the tokens that it wrote. Without one, each message with text counts as one.
  virtual std::optional<std::uint64_t> tokens() const { return std::nullopt; }
  /// How many of those the stream did not show, because the model keeps its reasoning to itself.
  virtual std::uint64_t hidden_tokens() const { return 0; }

 protected:
  ~StreamReader() = default;
};

}  // namespace hello::load
