#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/inflater.hpp"

namespace hello::http {

/// Undoes a response's `Content-Encoding` piece by piece, in bounded memory. One serves many responses, in
/// turn.
class ContentDecoder {
 public:
  /// The value of `Accept-Encoding` that asks for what it decodes.
  static constexpr std::string_view kAccepted = "gzip, br, zstd";

  /// A body that has grown past both of these is refused: a few bytes could keep a thread busy for minutes.
  static constexpr std::uint64_t kFreeSize = std::uint64_t{64} << 20;
  static constexpr std::uint64_t kMostExpansion = 200;

  /// Begins a response, whose body is not encoded until `add_coding` says so.
  void begin();
  /// Takes the value of a `Content-Encoding` field.
  void add_coding(std::string_view value);
  bool is_encoded() const { return !coding_.empty(); }

  /// Hands `receive` what `piece` decodes to. After a fault it does nothing.
  void decode(std::string_view piece, const std::function<void(std::string_view)>& receive);

  /// Once the body has ended: what was wrong with it, or empty.
  std::string fault() const;

 private:
  void choose_format();

  std::string coding_;
  std::string fault_;
  std::unique_ptr<Decompressor> format_;
  std::string format_coding_;  ///< What `format_` was made for.
  bool is_at_end_ = true;      ///< The bytes so far are a whole number of compressed streams.
  std::uint64_t encoded_size_ = 0;
  std::uint64_t decoded_size_ = 0;
};

}  // namespace hello::http
