#pragma once

#include <netinet/in.h>
#include <sys/un.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hello::net {

/// An IPv4 or IPv6 address with a port, or the path of a Unix socket.
class Endpoint {
 public:
  /// The room behind `data`, for a system call that fills it in.
  static constexpr socklen_t kCapacity = sizeof(sockaddr_un);

  /// Throws a UsageError if `path` is empty, or too long for a socket.
  static Endpoint of_unix_socket(const std::string& path);

  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage_); }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return is_unix() ? sizeof(sockaddr_un) : sizeof(sockaddr_in6); }

  bool is_v6() const { return storage_.ip.sin6_family == AF_INET6; }
  bool is_unix() const { return storage_.ip.sin6_family == AF_UNIX; }
  bool is_loopback() const;
  std::uint16_t port() const { return is_unix() ? 0 : ntohs(storage_.ip.sin6_port); }
  /// Of a Unix socket.
  const char* path() const { return storage_.local.sun_path; }

  /// Without the port. An IPv4 peer of an IPv6 socket reads as IPv4, and a Unix socket as `unix`.
  std::string address() const;

  /// `127.0.0.1:8080`, `[::1]:8080` or `unix:/run/app.sock`.
  std::string text() const;

 private:
  union Storage {
    sockaddr_un local;  ///< First, since it is the largest and only the first is zeroed.
    sockaddr_in6 ip;
  };

  Storage storage_{};
};

/// Each of a host's addresses, once. Blocks. Never empty: throws a StartError instead. An IPv6 address may be
/// in brackets.
std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port);

/// `host` without the brackets round an IPv6 address.
std::string bare_host(const std::string& host);

}  // namespace hello::net
