#include "net/system_socket.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cstring>

namespace hello::net {
namespace {

/// How far the wall clock is ahead of the steady one. A pause between the two readings makes it smaller.
Duration wall_clock_lead() {
  const Duration wall = std::chrono::system_clock::now().time_since_epoch();
  return wall - Clock::now().time_since_epoch();
}

class SystemSocket final : public Socket {
 public:
  /// Nagle's algorithm never delays a socket's first send, so one that carries a single request is spared the
  /// call that turns it off.
  enum class Nagle : std::uint8_t { kOff, kOnAndNothingSent, kOn };

  SystemSocket(Poller& poller, Descriptor fd, Nagle nagle)
      : poller_(poller), fd_(std::move(fd)), nagle_(nagle) {}
  ~SystemSocket() override { poller_.forget(fd_.get()); }

  int watch(Watcher& watcher, bool for_writing_too) override {
    return poller_.watch(fd_.get(), watcher, for_writing_too);
  }

  std::optional<int> connect_result() override {
    const short state = poll_now(fd_.get(), POLLOUT);
    if (state == 0) return std::nullopt;
    int error = 0;
    socklen_t size = sizeof error;
    if (state != POLLOUT) ::getsockopt(fd_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    return error;
  }

  ssize_t receive(std::span<char> space) override { return receive_from(fd_.get(), space); }

  void stamp_arrivals() override {
    set_option(fd_.get(), SOL_SOCKET, SO_TIMESTAMPNS, 1);
    wall_lead_when_empty_ = wall_clock_lead();
  }

  ssize_t receive_stamped(std::span<char> space, TimePoint& arrival) override {
    iovec part{space.data(), space.size()};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(timespec))];
    msghdr message{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    const ssize_t size = or_minus_errno(::recvmsg(fd_.get(), &message, 0));
    const cmsghdr* note = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
    if (note == nullptr || note->cmsg_type != SCM_TIMESTAMPNS) return size;
    timespec stamp{};
    std::memcpy(&stamp, CMSG_DATA(note), sizeof stamp);
    // The stamp is on the wall clock. If that was set meanwhile, the smaller lead gives the later time.
    const Duration lead = wall_clock_lead();
    arrival = TimePoint(std::chrono::seconds(stamp.tv_sec) + Duration(stamp.tv_nsec) -
                        std::min(lead, wall_lead_when_empty_));
    if (size < std::ssize(space)) wall_lead_when_empty_ = lead;
    return size;
  }

  ssize_t send(std::string_view first, std::string_view second, bool before_close) override {
    before_send();
    const int flags = before_close ? MSG_MORE : 0;
    return second.empty() ? send_to(fd_.get(), first, flags) : send_to(fd_.get(), first, second, flags);
  }

  bool hold_output() override {
    if (!poller_.hold_output(fd_.get())) return false;
    before_send();
    return true;
  }

  std::uint64_t unacknowledged() const override {
    int queued = 0;
    ::ioctl(fd_.get(), SIOCOUTQ, &queued);
    // What is written to a Unix socket is with the peer at once. Its count is of the kernel's memory, not of
    // bytes.
    return queued == 0 || is_unix() ? 0 : queued;
  }

  void end_output() override { ::shutdown(fd_.get(), SHUT_WR); }
  void reset_on_close() override { set_option(fd_.get(), SOL_SOCKET, SO_LINGER, linger{1, 0}); }

 private:
  void before_send() {
    if (nagle_ == Nagle::kOn) set_option(fd_.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    nagle_ = nagle_ == Nagle::kOnAndNothingSent ? Nagle::kOn : Nagle::kOff;
  }

  bool is_unix() const {
    socklen_t size = sizeof family_;
    if (family_ == AF_UNSPEC) ::getsockopt(fd_.get(), SOL_SOCKET, SO_DOMAIN, &family_, &size);
    return family_ == AF_UNIX;
  }

  Poller& poller_;
  Descriptor fd_;
  Nagle nagle_;
  Duration wall_lead_when_empty_{};
  mutable int family_ = AF_UNSPEC;  ///< Looked up when it is first needed.
};

}  // namespace

std::unique_ptr<Socket> make_system_socket(Poller& poller, Descriptor connected) {
  return std::make_unique<SystemSocket>(poller, std::move(connected), SystemSocket::Nagle::kOff);
}

EventLoop::Connecting connect_system_socket(Poller& poller, const Endpoint& peer, const Endpoint* source) {
  Descriptor fd(::socket(peer.data()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) return {.error = errno};
  if (source != nullptr) {
    set_option(fd.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    if (::bind(fd.get(), source->data(), source->size()) != 0) return {.error = errno};
  }
  if (::connect(fd.get(), peer.data(), peer.size()) != 0 && errno != EINPROGRESS) return {.error = errno};
  using Nagle = SystemSocket::Nagle;
  return {std::make_unique<SystemSocket>(poller, std::move(fd),
                                         peer.is_unix() ? Nagle::kOff : Nagle::kOnAndNothingSent)};
}

short poll_now(int fd, short events) {
  pollfd state{fd, events};
  ::poll(&state, 1, 0);
  return state.revents;
}

}  // namespace hello::net
