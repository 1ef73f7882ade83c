#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "net/endpoint.hpp"

namespace hello::http {

/// Chooses which of a host's addresses each connection goes to. It keeps to one family, IPv4 or IPv6, while
/// any address of that family answers, and leaves out for a while those that do not.
///
/// Each thread has its own copy. Copies share the turn, so that threads with few connections spread them too.
class AddressRotation {
 public:
  AddressRotation() = default;
  /// With `spread` the addresses take turns, starting at `first_turn`. Without it, the last that answered is
  /// kept.
  AddressRotation(const std::vector<net::Endpoint>& endpoints, bool spread, std::uint64_t first_turn);

  /// The index to try first, for a connection that begins to open at `began`.
  std::size_t first(TimePoint began);
  /// The index that the same connection should try after `failed`.
  std::size_t after(std::size_t failed, TimePoint began);

  void note_answered(std::size_t index);
  /// `wasted` is how long the attempt took.
  void note_failed(std::size_t index, TimePoint now, Duration wasted);

  /// As `Endpoint::text` gives it.
  const std::string& name(std::size_t index) const { return addresses_[index].name; }

 private:
  struct Address {
    std::string name;
    bool is_v6 = false;
    TimePoint left_out_until = TimePoint::min();
  };

  /// Returns `otherwise` if all are left out.
  std::size_t choose(TimePoint time, std::size_t otherwise);

  std::vector<Address> addresses_;
  std::shared_ptr<std::atomic<std::uint64_t>> turn_;  ///< Null unless spreading.
  std::size_t last_answered_ = 0;
};

}  // namespace hello::http
