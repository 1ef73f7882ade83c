#pragma once

#include <optional>

#include "results/result.hpp"
#include "study/child.hpp"
#include "study/link_meter.hpp"
#include "study/network_pair.hpp"

namespace hello::study {

struct LinkShape {
  std::uint64_t bits_per_second = 0;
  std::uint64_t burst_bits = 32'000;
  Duration queue = std::chrono::milliseconds(50);  ///< The longest wait before a packet is dropped.
};

/// Two private network namespaces joined by a veth pair, with the kernel's token bucket filter at both ends.
/// It limits the rate and adds no delay of its own.
class ShapedLink {
 public:
  /// From the block reserved for documentation, and reachable only from the client's namespace.
  static constexpr const char* kServerAddress = "192.0.2.2";

  /// Throws a StartError.
  explicit ShapedLink(const LinkShape& shape);

  Namespaces client() const { return {pair_.user.get(), pair_.client.network.get()}; }
  Namespaces server() const { return {pair_.user.get(), pair_.server.network.get()}; }

  /// Reads the counters. Call it often, from before a window until after it.
  void sample();

  std::optional<stats::Link> traffic(WallTime from, double seconds) const;

 private:
  LinkShape shape_;
  NetworkPair pair_;
  LinkMeter sent_;
  LinkMeter received_;
};

}  // namespace hello::study
