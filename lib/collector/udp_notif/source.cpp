#include "collector/udp_notif/source.hpp"

#include <arpa/inet.h>
#include <endian.h>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::server::udp_notif {
namespace {

std::uint64_t leading_ones(std::uint64_t count) {
  return count == 0 ? 0 : ~std::uint64_t{0} << (64 - std::min<std::uint64_t>(count, 64));
}

Network parse_network(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string host(text.substr(0, slash));
  in6_addr bytes{};
  const bool is_v4 = ::inet_pton(AF_INET, host.c_str(), &bytes) == 1;
  const std::uint64_t width = is_v4 ? 32 : 128;
  const auto length = slash == std::string_view::npos ? width : to_unsigned(text.substr(slash + 1));
  if ((!is_v4 && ::inet_pton(AF_INET6, host.c_str(), &bytes) != 1) || !length || *length > width) {
    throw UsageError(
        fmt::format("'{}' is not an address, or a network such as 192.0.2.0/24", printable(text)));
  }
  const std::uint64_t bits = *length + 128 - width;
  const Address given = is_v4 ? Address::of_v4(&bytes) : Address::of_v6(&bytes);
  const Address mask{leading_ones(bits), leading_ones(bits > 64 ? bits - 64 : 0)};
  const Address base{given.high & mask.high, given.low & mask.low};
  // A slip in the length must not admit more than was meant.
  if (base != given) {
    throw UsageError(fmt::format("'{}' has bits set beyond its length; the network begins at {}",
                                 printable(text), base.text()));
  }
  return {base, mask};
}

}  // namespace

Address Address::of_v4(const void* bytes) {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return {0, std::uint64_t{0xffff} << 32 | be32toh(value)};
}

Address Address::of_v6(const void* bytes) {
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), bytes, sizeof halves);
  return {be64toh(halves[0]), be64toh(halves[1])};
}

std::string Address::text() const {
  if (is_v4()) return fmt::format("{}.{}.{}.{}", low >> 24 & 255, low >> 16 & 255, low >> 8 & 255, low & 255);
  const std::array<std::uint64_t, 2> halves{htobe64(high), htobe64(low)};
  char written[INET6_ADDRSTRLEN] = "";
  ::inet_ntop(AF_INET6, halves.data(), written, sizeof written);
  return written;
}

std::vector<Network> parse_networks(std::string_view list) {
  std::vector<Network> networks;
  for (const std::string_view text : split(list, ',')) networks.push_back(parse_network(text));
  if (networks.empty()) throw UsageError("give at least one network, such as 192.0.2.0/24");
  return networks;
}

}  // namespace hello::server::udp_notif
