#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hello::net {

/// An IPv4 or IPv6 address with a port.
class Endpoint {
 public:
  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage_); }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  static constexpr socklen_t size() { return sizeof(sockaddr_in6); }

  bool is_v6() const { return storage_.sin6_family == AF_INET6; }
  bool is_loopback() const;
  std::uint16_t port() const { return ntohs(storage_.sin6_port); }

  /// Without the port. An IPv4 peer of an IPv6 socket reads as IPv4.
  std::string address() const;

  /// `127.0.0.1:8080` or `[::1]:8080`.
  std::string text() const;

 private:
  sockaddr_in6 storage_{};
};

/// Blocks. Never empty: throws a StartError instead. An IPv6 address may be in brackets.
std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port);

/// `host` without the brackets round an IPv6 address.
std::string bare_host(const std::string& host);

}  // namespace hello::net
