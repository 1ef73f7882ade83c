#include "net/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::net {
namespace {

namespace ip = boost::asio::ip;

ip::address address_of(const Endpoint& endpoint) {
  ip::tcp::endpoint copy;
  std::memcpy(copy.data(), endpoint.data(), copy.capacity());
  if (!endpoint.is_v6()) return copy.address();
  const ip::address_v6 unscoped(copy.address().to_v6().to_bytes());
  if (unscoped.is_v4_mapped()) return ip::make_address_v4(ip::v4_mapped, unscoped);
  return unscoped;
}

}  // namespace

Endpoint Endpoint::of_unix_socket(const std::string& path) {
  constexpr std::size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;
  if (path.empty() || path.find('\0') != std::string::npos) throw UsageError("give the path of a socket");
  if (path.size() > kLongestPath) {
    throw UsageError(
        fmt::format("the path has {} bytes, and a socket's may have {}; use a shorter or a relative one",
                    path.size(), kLongestPath));
  }
  Endpoint endpoint;
  endpoint.storage_.local.sun_family = AF_UNIX;
  path.copy(endpoint.storage_.local.sun_path, kLongestPath);
  return endpoint;
}

bool Endpoint::is_loopback() const {
  return !is_unix() && address_of(*this).is_loopback();
}

std::string Endpoint::address() const {
  return is_unix() ? "unix" : address_of(*this).to_string();
}

std::string Endpoint::text() const {
  if (is_unix()) return "unix:" + printable(path());
  return is_v6() ? fmt::format("[{}]:{}", address(), port()) : fmt::format("{}:{}", address(), port());
}

std::string bare_host(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port) {
  // RFC 6761 reserves `localhost.`, but the hosts file lists it without the dot.
  const std::string name = iequals(host, "localhost.") ? "localhost" : bare_host(host);
  boost::asio::io_context context;
  boost::system::error_code error;
  const auto found = ip::tcp::resolver(context).resolve(name, std::to_string(port),
                                                        ip::tcp::resolver::numeric_service, error);
  // Asio takes an empty name for this machine.
  if (name.empty()) error = boost::asio::error::host_not_found;
  if (error) {
    throw StartError(
        fmt::format("cannot resolve '{}': {}; check the name's spelling", printable(host), error.message()));
  }
  std::vector<Endpoint> endpoints;
  for (const ip::tcp::endpoint each : found) {
    Endpoint endpoint;
    std::memcpy(endpoint.data(), each.data(), each.size());
    if (std::ranges::count(endpoints, endpoint.text(), &Endpoint::text) == 0) endpoints.push_back(endpoint);
  }
  return endpoints;
}

}  // namespace hello::net
