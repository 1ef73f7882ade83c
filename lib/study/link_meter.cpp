#include "study/shaped_link.hpp"

#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"

namespace hello::study {
namespace {

template <typename Plain>
Plain read_as(std::string_view bytes) {
  Plain value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

/// Removes a netlink message or attribute of `length` bytes and its padding. Returns what follows its header.
std::string_view take_record(std::string_view& bytes, std::size_t length, std::size_t header) {
  if (length < header || length > bytes.size())
    throw StartError("the kernel's queue statistics are malformed");
  const std::string_view content = bytes.substr(header, length - header);
  bytes.remove_prefix(std::min<std::size_t>(bytes.size(), NLMSG_ALIGN(length)));
  return content;
}

std::optional<std::uint64_t> bytes_if_tbf(std::string_view attributes) {
  bool is_tbf = false;
  std::optional<std::uint64_t> bytes;
  while (!attributes.empty()) {
    const auto header = read_as<rtattr>(attributes);
    const std::string_view value = take_record(attributes, header.rta_len, sizeof header);
    if (header.rta_type == TCA_KIND) is_tbf = value.starts_with("tbf");
    if (header.rta_type == TCA_STATS) bytes = read_as<tc_stats>(value).bytes;
  }
  return is_tbf ? bytes : std::nullopt;
}

[[noreturn]] void fail(int error) {
  throw StartError("cannot read the link's counters: " + errno_text(error));
}

}  // namespace

std::uint64_t read_tbf_bytes(int netlink) {
  const struct {
    nlmsghdr header;
    tcmsg body;
  } request{{NLMSG_LENGTH(sizeof(tcmsg)), RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP}, {}};
  if (::send(netlink, &request, sizeof request, 0) < 0) fail(errno);
  std::optional<std::uint64_t> bytes;
  for (;;) {
    char buffer[16384];
    const ssize_t size = ::recv(netlink, buffer, sizeof buffer, 0);
    if (size < 0) fail(errno);
    for (std::string_view messages(buffer, size); !messages.empty();) {
      const auto header = read_as<nlmsghdr>(messages);
      const std::string_view body = take_record(messages, header.nlmsg_len, sizeof header);
      if (header.nlmsg_type == NLMSG_ERROR) fail(-read_as<nlmsgerr>(body).error);
      if (header.nlmsg_type == NLMSG_DONE && !bytes) fail(ENOENT);
      if (header.nlmsg_type == NLMSG_DONE) return *bytes;
      if (!bytes) bytes = bytes_if_tbf(body.substr(sizeof(tcmsg)));
    }
  }
}

std::optional<double> LinkMeter::bytes_at(WallTime time) const {
  const auto after = std::ranges::find_if(readings_, [&](const Reading& each) { return each.time >= time; });
  if (after == readings_.begin() || after == readings_.end()) return std::nullopt;
  const Reading& before = *(after - 1);
  return before.bytes + (after->bytes - before.bytes) * to_seconds(time - before.time) /
                            to_seconds(after->time - before.time);
}

std::optional<double> LinkMeter::mbps(WallTime from, double seconds) const {
  const auto first = bytes_at(from);
  const auto last = bytes_at(from + from_seconds(seconds));
  if (!first || !last || seconds <= 0) return std::nullopt;
  return (*last - *first) * 8 / 1e6 / seconds;
}

}  // namespace hello::study
