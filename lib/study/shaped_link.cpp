#include "study/shaped_link.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::study {
namespace {

/// An ordinary user's PATH often lacks the sbin folders.
std::string find_tool(std::string_view name) {
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("/usr/sbin:/sbin:/usr/bin:/bin:{}", path != nullptr ? path : "");
  for (const std::string_view folder : split(folders, ':')) {
    std::string file = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && ::access(file.c_str(), X_OK) == 0) return file;
  }
  throw StartError(fmt::format("a shaped link needs the program '{}'; install iproute2", name));
}

void configure(Namespaces where, const std::string& line, int inherited = -1) {
  const std::vector<std::string_view> words = split(line, ' ');
  Command command{{words.begin(), words.end()}, {}, where, true, inherited};
  command.arguments[0] = find_tool(words[0]);
  Child child(command);
  if (child.wait() != 0) {
    throw StartError(
        fmt::format("cannot set up the shaped link, which needs the kernel's veth and sch_tbf: '{}' said: {}",
                    line, child.last_words()));
  }
}

void configure_end(Namespaces where, std::string_view device, std::string_view address,
                   const LinkShape& shape) {
  configure(where, "ip link set lo up");
  configure(where, fmt::format("ip address add {}/24 dev {}", address, device));
  configure(where, fmt::format("tc qdisc add dev {} root tbf rate {}bit burst {} latency {}us", device,
                               shape.bits_per_second, shape.burst_bits / 8, shape.queue.count() / 1000));
  configure(where, fmt::format("ip link set {} up", device));
}

}  // namespace

ShapedLink::ShapedLink(const LinkShape& shape) : shape_(shape), pair_(make_network_pair()) {
  configure(
      client(),
      fmt::format("ip link add client type veth peer name server netns /proc/self/fd/{}", server().network),
      server().network);
  configure_end(client(), "client", "192.0.2.1", shape);
  configure_end(server(), "server", kServerAddress, shape);
}

void ShapedLink::sample() {
  const WallTime before = std::chrono::system_clock::now();
  const std::uint64_t sent = read_tbf_bytes(pair_.client.netlink.get());
  const std::uint64_t received = read_tbf_bytes(pair_.server.netlink.get());
  const WallTime after = std::chrono::system_clock::now();
  sent_.add(before + (after - before) / 2, sent);
  received_.add(before + (after - before) / 2, received);
}

std::optional<stats::Link> ShapedLink::traffic(WallTime from, double seconds) const {
  const auto sent = sent_.mbps(from, seconds);
  const auto received = received_.mbps(from, seconds);
  if (!sent || !received) return std::nullopt;
  return stats::Link{shape_.bits_per_second, *sent, *received};
}

}  // namespace hello::study
