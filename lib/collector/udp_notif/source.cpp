#include "collector/udp_notif/source.hpp"

#include <endian.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::server::udp_notif {
namespace {

namespace ip = boost::asio::ip;

Address address_of(const ip::address_v6& address) {
  return Address::of_v6(address.to_bytes().data());
}

ip::address_v6 for_asio(const Address& address) {
  return ip::address_v6(
      std::bit_cast<ip::address_v6::bytes_type>(std::array{htobe64(address.high), htobe64(address.low)}));
}

Network parse_network(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<Address> host = Address::parse(text.substr(0, slash));
  const std::uint64_t width = text.find(':') == std::string_view::npos ? 32 : 128;
  const auto length = slash == std::string_view::npos ? width : to_unsigned(text.substr(slash + 1));
  if (!host || !length || *length > width) {
    throw UsageError(
        fmt::format("'{}' is not an address, or a network such as 192.0.2.0/24", printable(text)));
  }
  const ip::network_v6 network(for_asio(*host), static_cast<unsigned short>(*length + 128 - width));
  const Address base = address_of(network.network());
  // A slip in the length must not admit more than was meant.
  if (base != *host) {
    throw UsageError(fmt::format("'{}' has bits set beyond its length; the network begins at {}",
                                 printable(text), base.text()));
  }
  return {base, address_of(*--network.hosts().end())};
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

std::optional<Address> Address::parse(std::string_view text) {
  boost::system::error_code error;
  const ip::address host = ip::make_address(std::string(text), error);
  if (error || text.find('%') != std::string_view::npos) return std::nullopt;
  return address_of(host.is_v4() ? ip::make_address_v6(ip::v4_mapped, host.to_v4()) : host.to_v6());
}

std::string Address::text() const {
  if (is_v4()) return ip::address_v4(static_cast<std::uint32_t>(low)).to_string();
  return for_asio(*this).to_string();
}

std::vector<Network> parse_networks(std::string_view list) {
  std::vector<Network> networks;
  for (const std::string_view text : split(list, ',')) networks.push_back(parse_network(text));
  if (networks.empty()) throw UsageError("give at least one network, such as 192.0.2.0/24");
  return networks;
}

}  // namespace hello::server::udp_notif
