#include "net/endpoint.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::net {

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
  const std::string text = address();
  return text == "::1" || text.starts_with("127.");
}

std::string Endpoint::address() const {
  if (is_unix()) return "unix";
  char text[INET6_ADDRSTRLEN] = "";
  if (!is_v6()) {
    in_addr v4{};
    std::memcpy(&v4, reinterpret_cast<const char*>(&storage_) + offsetof(sockaddr_in, sin_addr), sizeof v4);
    inet_ntop(AF_INET, &v4, text, sizeof text);
  } else if (IN6_IS_ADDR_V4MAPPED(&storage_.ip.sin6_addr)) {
    inet_ntop(AF_INET, &storage_.ip.sin6_addr.s6_addr[12], text, sizeof text);
  } else {
    inet_ntop(AF_INET6, &storage_.ip.sin6_addr, text, sizeof text);
  }
  return text;
}

std::string Endpoint::text() const {
  if (is_unix()) return "unix:" + printable(path());
  return is_v6() ? fmt::format("[{}]:{}", address(), port()) : fmt::format("{}:{}", address(), port());
}

std::string bare_host(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  // RFC 6761 reserves `localhost.`, but the hosts file lists it without the dot.
  const std::string name = iequals(host, "localhost.") ? "localhost" : bare_host(host);
  if (const int error = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw StartError(fmt::format("cannot resolve '{}': {}; check the name's spelling", printable(host),
                                 gai_strerror(error)));
  }
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Endpoint endpoint;
    std::memcpy(endpoint.data(), entry->ai_addr, std::min(entry->ai_addrlen, Endpoint::kCapacity));
    if (std::ranges::count(endpoints, endpoint.text(), &Endpoint::text) == 0) endpoints.push_back(endpoint);
  }
  freeaddrinfo(found);
  return endpoints;
}

}  // namespace hello::net
