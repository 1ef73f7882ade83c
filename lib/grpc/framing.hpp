#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "http/h2/grpc_outcome.hpp"

// A gRPC body is a series of messages. Each has a prefix of five bytes: a flag that says whether it is
// compressed, and its size. Messages need not line up with HTTP/2's frames.

namespace hello::http::grpc {

inline constexpr std::size_t kPrefixSize = 5;

/// Writes the prefix for a message of `size` bytes.
void write_prefix(char* out, std::size_t size);

/// Appends `message` with its prefix.
void append_message(std::string& body, std::string_view message);

/// Why a body is not a series of messages that we can read.
struct FramingError {
  enum class Kind : std::uint8_t { kMalformed, kCompressed, kTooLarge, kCutShort, kNotOne };

  Kind kind;
  std::string text;  ///< Such as "a message of 5 MiB, over the limit of 4 MiB".
};

/// Splits a body into its messages as its pieces arrive. It copies only a message that spans pieces, and
/// holds no more than has arrived of it, whatever the prefix announces.
class MessageReader {
 public:
  /// gRPC's `gzip` and `deflate` can be told apart by their first byte, so no header is needed.
  enum class Compressed : bool { kRefuse, kInflate };

  /// The limit also holds for what a message inflates to.
  explicit MessageReader(std::uint64_t largest_message, Compressed compressed = Compressed::kRefuse)
      : largest_(largest_message), compressed_(compressed) {}

  /// Takes bytes from the front of `input` until a message is whole, and returns that without its prefix. It
  /// is valid until the next call. Returns nothing when `input` is used up, and after an error.
  std::optional<std::string_view> next(std::string_view& input);

  /// What is wrong if the body ends here, which it must not in the middle of a message.
  std::optional<FramingError> error_at_end() const;

  /// Reads a whole body that must hold exactly one message, as both sides of a unary call do. The message is
  /// a part of `body`, unless it was inflated. Returns nothing after an error.
  std::optional<std::string_view> only_message(std::string_view body);

  const std::optional<FramingError>& error() const { return error_; }
  std::size_t memory_size() const { return partial_.capacity(); }

  /// Makes it ready for another body.
  void reset();

 private:
  /// The size that a prefix announces, or nothing after setting the error.
  std::optional<std::size_t> read_prefix(std::string_view prefix);
  void refuse_prefix(unsigned char flag, std::size_t size);
  std::optional<std::string_view> gather(std::string_view& input);
  /// The message in `framed`, which begins with its prefix.
  std::optional<std::string_view> unwrap(std::string_view framed);

  std::uint64_t largest_;
  Compressed compressed_;
  std::string inflated_;
  std::string partial_;            ///< What has come of a message that spans pieces, with its prefix.
  bool partial_is_whole_ = false;  ///< It has been returned, and goes at the next call.
  std::optional<FramingError> error_;
};

}  // namespace hello::http::grpc
