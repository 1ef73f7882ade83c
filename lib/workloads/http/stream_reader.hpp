#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "workloads/http/response_check.hpp"

namespace hello::load {

/// Finds and checks the messages in a response that is a stream. A user resets its reader in `prepare`.
/// The reader gets the body only if the header is as expected.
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
  /// request. Any other is closed once it has brought a message, and has shown life after the window.
  virtual bool must_end() const { return false; }

 protected:
  ~StreamReader() = default;
};

}  // namespace hello::load
