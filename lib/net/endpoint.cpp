#include "net/endpoint.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>

#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::net {

bool Endpoint::is_loopback() const {
  const std::string text = address();
  return text == "::1" || text.starts_with("127.");
}

std::string Endpoint::address() const {
  char text[INET6_ADDRSTRLEN] = "";
  if (!is_v6()) {
    in_addr v4{};
    std::memcpy(&v4, reinterpret_cast<const char*>(&storage_) + offsetof(sockaddr_in, sin_addr), sizeof v4);
    inet_ntop(AF_INET, &v4, text, sizeof text);
  } else if (IN6_IS_ADDR_V4MAPPED(&storage_.sin6_addr)) {
    inet_ntop(AF_INET, &storage_.sin6_addr.s6_addr[12], text, sizeof text);
  } else {
    inet_ntop(AF_INET6, &storage_.sin6_addr, text, sizeof text);
  }
  return text;
}

std::string Endpoint::text() const {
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
  if (const int error = getaddrinfo(bare_host(host).c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw StartError(fmt::format("cannot resolve '{}': {}; check the name's spelling", printable(host),
                                 gai_strerror(error)));
  }
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::memcpy(endpoints.emplace_back().data(), entry->ai_addr,
                std::min(entry->ai_addrlen, Endpoint::size()));
  }
  freeaddrinfo(found);
  return endpoints;
}

}  // namespace hello::net
