#include "net/socket.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <boost/version.hpp>

#include "net/event_loop_impl.hpp"

// Asio's public operations each cost a system call that a busy connection does not need: async_read_some
// tries a read that finds nothing, and async_wait calls epoll_ctl. That is a tenth of a small request. Its
// reactor can wait without either, but is no public interface, so it is used with the versions that it is
// known to suit.
#if defined(BOOST_ASIO_HAS_EPOLL) && !defined(BOOST_ASIO_HAS_IO_URING_AS_DEFAULT) && BOOST_VERSION < 109000
#define HELLO_USE_ASIO_REACTOR
#endif

namespace hello::net {
namespace {

#ifdef HELLO_USE_ASIO_REACTOR

class WatchedSocket final : public Socket {
 public:
  WatchedSocket(EventLoop& loop, Descriptor fd, Owner& owner)
      : Socket(owner), reactor_(asio::use_service<Reactor>(loop.impl().context)) {
    fd_ = fd.release();
  }

  int await_news() override { return start(read_, Reactor::read_op, /*only_news=*/true); }
  int await_writable() override { return start(write_, Reactor::write_op, /*only_news=*/false); }

  void close() override {
    reactor_.deregister_descriptor(fd_, registration_, /*closing=*/true);
    ::close(std::exchange(fd_, -1));
    reactor_.cleanup_descriptor_data(registration_);
  }

 private:
  using Reactor = asio::detail::reactor;

  /// Does no I/O. Answering "exhausted" makes the reactor hold the next wait until the socket has a new
  /// event.
  struct Wait : asio::detail::reactor_op {
    explicit Wait(void (Owner::*callback)())
        : reactor_op(
              {}, [](reactor_op*) { return done_and_exhausted; }, complete),
          notify(callback) {}

    static void complete(void* scheduler, asio::detail::operation* operation, const ErrorCode&, std::size_t) {
      auto& wait = *static_cast<Wait*>(operation);
      const boost::intrusive_ptr<WatchedSocket> socket = std::move(wait.socket);
      if (scheduler != nullptr && socket->is_open()) (socket->owner_.*wait.notify)();
    }

    void (Owner::*notify)();
    boost::intrusive_ptr<WatchedSocket> socket;  ///< Set while it waits.
  };

  int start(Wait& wait, int kind, bool only_news) {
    if (wait.socket) return 0;
    if (registration_ == nullptr) refusal_ = reactor_.register_descriptor(fd_, registration_);
    if (refusal_ != 0) return refusal_;
    wait.socket = this;
    reactor_.start_op(kind, fd_, registration_, &wait, /*is_continuation=*/true,
                      /*allow_speculative=*/only_news);
    return 0;
  }

  Reactor& reactor_;
  Reactor::per_descriptor_data registration_ = nullptr;
  int refusal_ = 0;
  Wait read_{&Owner::on_readable};
  Wait write_{&Owner::on_writable};
};

#else

class WatchedSocket final : public Socket {
 public:
  WatchedSocket(EventLoop& loop, Descriptor fd, Owner& owner) : Socket(owner), watched_(loop.impl().context) {
    fd_ = fd.release();
  }

  int await_news() override { return start(reading_, AsioDescriptor::wait_read, &Owner::on_readable); }
  int await_writable() override { return start(writing_, AsioDescriptor::wait_write, &Owner::on_writable); }

  void close() override {
    watched_.release();
    ::close(std::exchange(fd_, -1));
  }

 private:
  int start(bool& waiting, AsioDescriptor::wait_type kind, void (Owner::*notify)()) {
    ErrorCode refusal;
    if (!watched_.is_open()) watched_.assign(fd_, refusal);
    if (refusal || std::exchange(waiting, true)) return refusal.value();
    watched_.async_wait(kind, [this, keep = Ref(this), &waiting, notify](const ErrorCode&) {
      waiting = false;
      if (is_open()) (owner_.*notify)();
    });
    return 0;
  }

  AsioDescriptor watched_;
  bool reading_ = false;
  bool writing_ = false;
};

#endif

/// Returns the result, or minus an errno. The C library's wrappers pay for thread cancellation, which nothing
/// here uses, and even its `syscall` is one more mispredicted return.
ssize_t socket_call(long number, int fd, const void* data, long size_or_flags, long flags) {
#ifdef __x86_64__
  asm volatile("mov %5, %%r10; xor %%r8d, %%r8d; xor %%r9d, %%r9d; syscall"
               : "=a"(number)
               : "0"(number), "D"(fd), "S"(data), "d"(size_or_flags), "r"(flags)
               : "rcx", "r8", "r9", "r10", "r11", "cc", "memory");
  return number;
#else
  const ssize_t result = ::syscall(number, fd, data, size_or_flags, flags, nullptr, nullptr);
  return result < 0 ? -errno : result;
#endif
}

}  // namespace

Socket::Ref Socket::make(EventLoop& loop, Descriptor fd, Owner& owner) {
  return new WatchedSocket(loop, std::move(fd), owner);
}

short Socket::poll(short events) const {
  pollfd state{fd_, events};
  ::poll(&state, 1, 0);
  return state.revents;
}

ssize_t Socket::receive(std::span<char> space) const {
  return socket_call(SYS_recvfrom, fd_, space.data(), std::ssize(space), 0);
}

ssize_t Socket::send(std::string_view first, std::string_view second, bool before_close) const {
  const int flags = MSG_NOSIGNAL | (before_close ? MSG_MORE : 0);
  if (second.empty()) return socket_call(SYS_sendto, fd_, first.data(), std::ssize(first), flags);
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  return socket_call(SYS_sendmsg, fd_, &message, flags, 0);
}

}  // namespace hello::net
