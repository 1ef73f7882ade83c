#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {

inline std::string big_endian(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

inline std::string datagram(std::uint32_t id, const std::string& payload, char first = 0x21,
                            const std::string& options = "") {
  const std::size_t header_size = 12 + options.size();
  return first + big_endian(header_size, 1) + big_endian(header_size + payload.size(), 2) + big_endian(7, 4) +
         big_endian(id, 4) + options + payload;
}

inline std::vector<std::string> segments(std::uint32_t id, const std::string& body, std::size_t size) {
  std::vector<std::string> all;
  for (std::size_t at = 0; at < body.size(); at += size) {
    const std::size_t field = all.size() << 1 | (at + size >= body.size() ? 1U : 0U);
    all.push_back(datagram(id, body.substr(at, size), 0x21, "\1\4" + big_endian(field, 2)));
  }
  return all;
}

inline std::string push_update(int subscription) {
  return fmt::format(R"({{"ietf-notification:notification":{{"eventTime":"{}",)"
                     R"("ietf-yang-push:push-update":{{"id":{},"datastore-contents":{{}}}}}}}})",
                     kEventTime, subscription);
}

/// A socket with a source port of its own, on a loopback address.
class Device {
 public:
  explicit Device(double port, const char* own_address = "127.0.0.1") {
    sockaddr_in address{AF_INET, 0, {inet_addr(own_address)}};
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    address = {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }
  explicit Device(const HelloServer& server, const char* own_address = "127.0.0.1")
      : Device(server.metric("hello_udp_port"), own_address) {}

  void send(const std::string& bytes) const {
    EXPECT_EQ(::send(socket_.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  }

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

inline double datagrams(const HelloServer& server, const std::string& outcome) {
  return server.metric("hello_udp_datagrams_total{outcome=\"" + outcome + "\"}");
}

inline bool reaches(const HelloServer& server, const std::string& outcome, double count) {
  return eventually([&] { return datagrams(server, outcome) == count; });
}

}  // namespace hello::e2e
