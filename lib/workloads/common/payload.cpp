#include "workloads/common/payload.hpp"

#include <random>

#include "base/random.hpp"

namespace hello::load {
namespace {

constexpr std::uint64_t kDefaultPayloadSize = 2000;

/// Bodies start anywhere in this many bytes. Few enough to stay in the cache, and prime.
constexpr std::size_t kPhases = 8191;

/// A longer body repeats itself, too far apart for gzip to notice. Also prime, so no buffer size divides it.
constexpr std::size_t kLongestBlock = 262'139;

}  // namespace

Payloads::Payloads(std::uint64_t size, std::uint64_t seed)
    : size_(size),
      stamp_size_(std::min<std::uint64_t>(size_, sizeof(Stamp))),
      run_id_(std::uint64_t{std::random_device()()} << 32 | std::random_device()()),
      block_(Random(seed).bytes(std::min<std::uint64_t>(size_ + kPhases, kLongestBlock))) {}

Payloads::Payloads(Planning& planning)
    : Payloads(planning.arguments.find(kPayloadSize).value_or(kDefaultPayloadSize), planning.load.seed) {
  planning.config["payload_size"] = static_cast<std::int64_t>(size_);
}

http::Body Payloads::all_different(std::uint64_t number, Stamp& stamp) const {
  constexpr std::uint64_t kStride = 61;
  return make(number, number % kPhases * kStride % kPhases, stamp);
}

http::Body Payloads::make(std::uint64_t number, std::size_t phase, Stamp& stamp) const {
  const std::uint64_t halves[] = {run_id_ + number, run_id_};
  for (std::size_t i = 0; i < stamp.size(); ++i) stamp[i] = static_cast<char>(halves[i / 8] >> (i % 8 * 8));
  return http::Body::repeating(block_, phase, size_).ending_in({stamp.data(), stamp_size_});
}

}  // namespace hello::load
