#pragma once

#include <cmath>
#include <cstdint>
#include <string>

namespace hello {

/// SplitMix64. Unlike the distributions in <random>, a seed gives the same values on every platform, which
/// shards of one schedule rely on.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// One of many independent sequences for a seed.
  Random(std::uint64_t seed, std::uint64_t sequence)
      : state_(Random(Random(seed).next() + sequence).next()) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// From 0 up to, but not including, `bound`.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  /// From 0 up to, but not including, 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  /// Exponentially distributed, with a mean of 1.
  double exponential() { return -std::log1p(-fraction()); }

  std::string bytes(std::size_t size) {
    std::string out(size, '\0');
    for (char& c : out) c = static_cast<char>(next());
    return out;
  }

 private:
  std::uint64_t state_;
};

}  // namespace hello
