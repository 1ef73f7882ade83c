#include "study/shaped_link.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/netlink.h>
#include <sched.h>
#include <sys/socket.h>

#include <cstring>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace hello::study {
namespace {

constexpr std::size_t kMostDescriptors = 5;

/// A message of one byte that carries descriptors.
struct Parcel {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(kMostDescriptors * sizeof(int))] = {};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

/// The helper process reports a failure as its exit status.
int checked(int result) {
  if (result < 0) ::_exit(errno);
  return result;
}

void write_setting(const char* path, const std::string& text) {
  if (const int error = write_all(checked(::open(path, O_WRONLY)), text)) ::_exit(error);
}

/// The user keeps their own id inside it. As root, a server might try to drop its privileges, and fail.
void enter_new_user_namespace() {
  const std::string users = fmt::format("{0} {0} 1", ::geteuid());
  const std::string groups = fmt::format("{0} {0} 1", ::getegid());
  checked(::unshare(CLONE_NEWUSER));
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/uid_map", users);
  write_setting("/proc/self/gid_map", groups);
}

/// A packet that its own machine's queue drops is tried again every half second without backing off, so TCP
/// would give up on a healthy connection after 8 s, where a drop further along the path takes 15 minutes.
/// Some containers forbid the setting, and the link works without it.
void raise_tcp_retries() {
  const Descriptor retries(::open("/proc/sys/net/ipv4/tcp_retries2", O_WRONLY));
  if (retries) write_all(retries.get(), "255");
}

[[noreturn]] void make_and_send(int channel) {
  const bool needs_user_namespace = ::unshare(CLONE_NEWNET) != 0;
  if (needs_user_namespace) enter_new_user_namespace();
  std::vector<int> descriptors;
  for (int side = 0; side < 2; ++side) {
    checked(::unshare(CLONE_NEWNET));
    raise_tcp_retries();
    descriptors.push_back(checked(::open("/proc/self/ns/net", O_RDONLY)));
    descriptors.push_back(checked(::socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)));
  }
  if (needs_user_namespace) descriptors.push_back(checked(::open("/proc/self/ns/user", O_RDONLY)));
  const std::size_t size = descriptors.size() * sizeof(int);
  Parcel parcel;
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  *rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
  parcel.header.msg_controllen = CMSG_SPACE(size);
  checked(static_cast<int>(::sendmsg(channel, &parcel.header, 0)));
  ::_exit(0);
}

}  // namespace

NetworkPair make_network_pair() {
  int ends[2] = {-1, -1};
  const bool paired = ::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0;
  const Descriptor near_end(ends[0]);
  const Descriptor far_end(ends[1]);
  const pid_t helper = paired ? ::fork() : -1;
  if (helper < 0) throw StartError("cannot start a process: " + errno_text(errno));
  if (helper == 0) make_and_send(far_end.get());

  const int error = wait_for_exit(helper);
  Parcel parcel;
  if (::recvmsg(near_end.get(), &parcel.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0 ||
      parcel.header.msg_controllen == 0) {
    throw StartError(
        fmt::format("a shaped link needs network namespaces, and this machine does not let us make them "
                    "({}). Run as root, or allow user namespaces: see the sysctls user.max_user_namespaces, "
                    "kernel.unprivileged_userns_clone and kernel.apparmor_restrict_unprivileged_userns, or a "
                    "container's seccomp profile",
                    errno_text(error != 0 ? error : EMFILE)));
  }
  int descriptors[kMostDescriptors] = {-1, -1, -1, -1, -1};
  const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  std::memcpy(descriptors, CMSG_DATA(rights), std::min(sizeof descriptors, rights->cmsg_len - CMSG_LEN(0)));
  return {{Descriptor(descriptors[0]), Descriptor(descriptors[1])},
          {Descriptor(descriptors[2]), Descriptor(descriptors[3])},
          Descriptor(descriptors[4])};
}

}  // namespace hello::study
