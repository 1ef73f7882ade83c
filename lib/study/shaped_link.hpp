#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "base/descriptor.hpp"
#include "results/result.hpp"
#include "study/child.hpp"

namespace hello::study {

/// The bytes that have left the tbf queue in the namespace of a routing socket. Interface counters will not
/// do: under segmentation offload they miss the headers of all but the first frame. Throws a StartError.
std::uint64_t read_tbf_bytes(int netlink);

/// Readings of a byte counter, from which the rate in any stretch of time can be had afterwards.
class LinkMeter {
 public:
  void add(WallTime time, std::uint64_t bytes) { readings_.push_back({time, static_cast<double>(bytes)}); }

  /// Empty unless the readings cover the stretch.
  std::optional<double> mbps(WallTime from, double seconds) const;

 private:
  struct Reading {
    WallTime time;
    double bytes;
  };

  std::optional<double> bytes_at(WallTime time) const;

  std::vector<Reading> readings_;
};

/// Two new, empty network namespaces. They have no name and no process: only these descriptors keep them, so
/// they vanish with this process however it ends.
struct NetworkPair {
  struct Side {
    Descriptor network;
    Descriptor netlink;  ///< A routing socket inside it.
  };

  Side client;
  Side server;
  Descriptor user;  ///< The user namespace that owns them, if we lacked the right to do without one.
};

/// Throws a StartError that says what the machine must allow.
NetworkPair make_network_pair();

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
