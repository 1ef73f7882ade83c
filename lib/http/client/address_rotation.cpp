#include "http/client/address_rotation.hpp"

#include <algorithm>

namespace hello::http {
namespace {

/// A failed attempt delays a request. So an address is left out for this many times as long as its attempt
/// took: one that refuses is soon tried again, and one that stays silent is not for minutes.
constexpr int kPausePerWastedTime = 100;
constexpr Duration kShortestPause = std::chrono::seconds(1);

}  // namespace

AddressRotation::AddressRotation(const std::vector<net::Endpoint>& endpoints, bool spread,
                                 std::uint64_t first_turn) {
  addresses_.reserve(endpoints.size());
  for (const net::Endpoint& endpoint : endpoints) addresses_.push_back({endpoint.text(), endpoint.is_v6()});
  if (spread) turn_ = std::make_shared<std::atomic<std::uint64_t>>(first_turn);
}

std::size_t AddressRotation::first(TimePoint began) {
  return addresses_.size() == 1 || !turn_ ? last_answered_ : choose(began, last_answered_);
}

std::size_t AddressRotation::after(std::size_t failed, TimePoint began) {
  const std::size_t next = (failed + 1) % addresses_.size();
  return turn_ ? choose(began, next) : next;
}

std::size_t AddressRotation::choose(TimePoint time, std::size_t otherwise) {
  const bool v6_answered = addresses_[last_answered_].is_v6;
  for (const bool v6 : {v6_answered, !v6_answered}) {
    const auto is_usable = [&](const Address& address) {
      return address.is_v6 == v6 && address.left_out_until <= time;
    };
    const auto usable = static_cast<std::uint64_t>(std::ranges::count_if(addresses_, is_usable));
    if (usable == 0) continue;
    std::uint64_t to_pass = usable == 1 ? 0 : turn_->fetch_add(1, std::memory_order_relaxed) % usable;
    for (std::size_t index = 0;; ++index) {
      if (is_usable(addresses_[index]) && to_pass-- == 0) return index;
    }
  }
  return otherwise;
}

void AddressRotation::note_answered(std::size_t index) {
  last_answered_ = index;
  addresses_[index].left_out_until = TimePoint::min();
}

void AddressRotation::note_failed(std::size_t index, TimePoint now, Duration wasted) {
  addresses_[index].left_out_until = now + std::max(kShortestPause, wasted * kPausePerWastedTime);
}

}  // namespace hello::http
