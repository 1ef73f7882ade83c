// udp_sender PORT RATE SECONDS SIZE: sends RATE JSON notifications of SIZE bytes a second to a loopback port
// as UDP-Notif, in segments if they are large, and prints how many it sent. It stops after SECONDS even if it
// has fallen behind.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "floor.hpp"

namespace {

using namespace hello::floor;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kSegmentSize = 1400;
constexpr std::size_t kBatchSize = 64;

/// An update with as many interfaces as fit, padded with spaces.
std::string notification(std::size_t size) {
  std::string text =
      R"({"ietf-notification:notification":{"eventTime":"2024-02-01T12:00:00Z","ietf-yang-push:push-update":)"
      R"({"id":1,"datastore-contents":{"example:interface":[{"name":"e0","in-octets":"1"})";
  const std::string end = "]}}}}";
  for (int number = 1;; ++number) {
    const std::string entry = R"(,{"name":"e)" + std::to_string(number) + R"(","in-octets":"1234567890"})";
    if (text.size() + entry.size() + end.size() > size) break;
    text += entry;
  }
  text += end;
  text.resize(std::max(size, text.size()), ' ');
  return text;
}

void put_16(std::string& bytes, std::size_t at, std::size_t value) {
  bytes[at] = static_cast<char>(value >> 8);
  bytes[at + 1] = static_cast<char>(value);
}

/// With message id 0.
std::vector<std::string> datagrams_of(const std::string& body) {
  const bool is_segmented = body.size() > kSegmentSize;
  std::vector<std::string> datagrams;
  for (std::size_t at = 0; at < body.size(); at += kSegmentSize) {
    std::string bytes(is_segmented ? 16 : 12, '\0');
    put_16(bytes, 0, 0x2100 | bytes.size());
    if (is_segmented) {
      put_16(bytes, 12, 0x0104);
      put_16(bytes, 14, datagrams.size() << 1 | (at + kSegmentSize >= body.size() ? 1U : 0U));
    }
    bytes += body.substr(at, kSegmentSize);
    put_16(bytes, 2, bytes.size());
    datagrams.push_back(bytes);
  }
  return datagrams;
}

void send_all(int fd, std::vector<mmsghdr>& headers, std::size_t count) {
  for (std::size_t done = 0; done < count;)
    done += must(sendmmsg(fd, &headers[done], static_cast<unsigned>(count - done), 0), "sendmmsg");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const sockaddr_in address = loopback(argv[1]);
  const double rate = std::stod(argv[2]);
  const double seconds = std::stod(argv[3]);
  const std::vector<std::string> message = datagrams_of(notification(std::stoul(argv[4])));
  const int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  must(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");

  const std::size_t most_at_once = std::max<std::size_t>(1, kBatchSize / message.size());
  std::vector<std::string> batch;
  for (std::size_t i = 0; i < most_at_once; ++i) batch.insert(batch.end(), message.begin(), message.end());
  std::vector<iovec> vectors(batch.size());
  std::vector<mmsghdr> headers(batch.size());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    vectors[i] = {batch[i].data(), batch[i].size()};
    headers[i].msg_hdr = {.msg_iov = &vectors[i], .msg_iovlen = 1};
  }

  const auto start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::size_t sent = 0;
  while (elapsed() < seconds) {
    const std::size_t due = std::min(most_at_once, static_cast<std::size_t>(elapsed() * rate) + 1 - sent);
    if (due == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    for (std::size_t i = 0; i < due * message.size(); ++i) {
      const std::uint32_t id = htonl(static_cast<std::uint32_t>(sent + i / message.size()));
      std::memcpy(&batch[i][8], &id, sizeof id);
    }
    send_all(fd, headers, due * message.size());
    sent += due;
  }
  std::printf("%zu notifications in %zu datagrams in %.6f seconds\n", sent, sent * message.size(), elapsed());
}
