#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace hello::http {

/// A body that is described rather than stored, so that one of any size is sent or checked in constant
/// memory: a block of bytes repeated as often as needed, then a short tail. It owns neither.
class Body {
 public:
  Body() = default;
  explicit Body(std::string_view bytes) : block_(bytes), repeated_size_(bytes.size()) {}

  /// `size` bytes of `block` over and over, the first being `block[phase]`.
  static Body repeating(std::string_view block, std::size_t phase, std::uint64_t size) {
    Body body(block);
    body.phase_ = phase;
    body.repeated_size_ = size;
    return body;
  }

  /// The same body with `tail` in place of its last bytes. It must have no tail yet.
  Body ending_in(std::string_view tail) const {
    Body body = *this;
    body.tail_ = tail;
    body.repeated_size_ -= tail.size();
    return body;
  }

  std::uint64_t size() const { return repeated_size_ + tail_.size(); }
  bool empty() const { return size() == 0; }

  /// The bytes from `offset` on, as far as they lie together. Empty at the end.
  std::string_view piece(std::uint64_t offset) const {
    if (offset >= repeated_size_)
      return tail_.substr(std::min<std::uint64_t>(offset - repeated_size_, tail_.size()));
    std::uint64_t start = phase_ + offset;
    if (start >= block_.size()) start %= block_.size();
    return block_.substr(start, repeated_size_ - offset);
  }

  /// How many of the first `bytes` agree with this body from `offset` on.
  std::size_t agreement(std::uint64_t offset, std::string_view bytes) const;

  /// A copy of at most `limit` bytes from `offset` on.
  std::string excerpt(std::uint64_t offset, std::size_t limit) const;

  bool operator==(const Body& other) const;

 private:
  std::string_view block_;
  std::size_t phase_ = 0;
  std::uint64_t repeated_size_ = 0;
  std::string_view tail_;
};

}  // namespace hello::http
