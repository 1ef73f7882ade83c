#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "workloads/common/request_flags.hpp"

namespace hello::load {

/// Random bodies of one size, each ending in a stamp that no other request has, in this run or another. A
/// body shorter than the stamp holds the part of it that changes fastest.
class Payloads {
 public:
  using Stamp = std::array<char, 16>;

  Payloads(std::uint64_t size, std::uint64_t seed);
  /// Of `--payload_size`.
  explicit Payloads(Planning& planning);

  std::uint64_t size() const { return size_; }

  /// Passes the random bytes through `change`, as to make text of them. Stamps are left as they are.
  void replace_bytes(char (*change)(char)) { std::ranges::transform(block_, block_.begin(), change); }

  /// Bodies that differ in the stamp alone, which is written to `stamp`.
  http::Body with_common_start(std::uint64_t number, Stamp& stamp) const { return make(number, 0, stamp); }
  http::Body common_start() const { return http::Body::repeating(block_, 0, size_ - stamp_size_); }

  /// Bodies that differ throughout, so that a server cannot mix up parts of two unnoticed.
  http::Body all_different(std::uint64_t number, Stamp& stamp) const;

 private:
  http::Body make(std::uint64_t number, std::size_t phase, Stamp& stamp) const;

  std::uint64_t size_;
  std::size_t stamp_size_;
  std::uint64_t run_id_;
  std::string block_;
};

}  // namespace hello::load
