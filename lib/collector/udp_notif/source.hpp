#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::server::udp_notif {

/// An IPv6 address, or an IPv4 one in its mapped form. The more significant half comes first.
struct Address {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// From 4 or 16 bytes in network order.
  static Address of_v4(const void* bytes);
  static Address of_v6(const void* bytes);

  /// Empty unless `text` is an address.
  static std::optional<Address> parse(std::string_view text);

  bool is_v4() const { return high == 0 && low >> 32 == 0xffff; }
  std::string text() const;
  std::strong_ordering operator<=>(const Address&) const = default;
};

/// Where a datagram came from.
struct Source {
  Address address;
  std::uint16_t port = 0;

  std::strong_ordering operator<=>(const Source&) const = default;
};

struct Network {
  Address first;
  Address last;

  bool operator==(const Network&) const = default;

  /// An IPv4 address is in IPv4 networks only.
  bool contains(const Address& address) const {
    return first <= address && address <= last && address.is_v4() == first.is_v4();
  }
};

/// Reads `192.0.2.0/24,2001:db8::/32,198.51.100.7`. Never empty: throws a UsageError instead.
std::vector<Network> parse_networks(std::string_view list);

}  // namespace hello::server::udp_notif
