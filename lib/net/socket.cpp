#include "net/socket.hpp"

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
  WatchedSocket(EventLoop& loop, Descriptor fd, Owner& owner, int& error)
      : Socket(owner), reactor_(asio::use_service<Reactor>(loop.impl().context)) {
    fd_ = fd.release();
    error = reactor_.register_descriptor(fd_, registration_);
  }

  void await_news() override { start(read_, Reactor::read_op, /*only_news=*/true); }
  void await_writable() override { start(write_, Reactor::write_op, /*only_news=*/false); }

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

  void start(Wait& wait, int kind, bool only_news) {
    if (wait.socket) return;
    wait.socket = this;
    reactor_.start_op(kind, fd_, registration_, &wait, /*is_continuation=*/true,
                      /*allow_speculative=*/only_news);
  }

  Reactor& reactor_;
  Reactor::per_descriptor_data registration_ = nullptr;
  Wait read_{&Owner::on_readable};
  Wait write_{&Owner::on_writable};
};

#else

class WatchedSocket final : public Socket {
 public:
  WatchedSocket(EventLoop& loop, Descriptor fd, Owner& owner, int& error)
      : Socket(owner), watched_(loop.impl().context) {
    fd_ = fd.release();
    ErrorCode outcome;
    watched_.assign(fd_, outcome);
    error = outcome.value();
  }

  void await_news() override { start(reading_, AsioDescriptor::wait_read, &Owner::on_readable); }
  void await_writable() override { start(writing_, AsioDescriptor::wait_write, &Owner::on_writable); }

  void close() override {
    watched_.release();
    ::close(std::exchange(fd_, -1));
  }

 private:
  void start(bool& waiting, AsioDescriptor::wait_type kind, void (Owner::*notify)()) {
    if (std::exchange(waiting, true)) return;
    watched_.async_wait(kind, [this, keep = Ref(this), &waiting, notify](const ErrorCode&) {
      waiting = false;
      if (is_open()) (owner_.*notify)();
    });
  }

  AsioDescriptor watched_;
  bool reading_ = false;
  bool writing_ = false;
};

#endif

}  // namespace

Socket::Ref Socket::make(EventLoop& loop, Descriptor fd, Owner& owner, int& error) {
  return new WatchedSocket(loop, std::move(fd), owner, error);
}

// These use syscall(), since the C library's wrappers pay for thread cancellation, which nothing here uses.

ssize_t Socket::receive(std::span<char> space) const {
  const ssize_t size = ::syscall(SYS_recvfrom, fd_, space.data(), space.size(), 0, nullptr, nullptr);
  return size < 0 ? -errno : size;
}

ssize_t Socket::send(std::string_view first, std::string_view second) const {
  ssize_t size = 0;
  if (second.empty()) {
    size = ::syscall(SYS_sendto, fd_, first.data(), first.size(), MSG_NOSIGNAL, nullptr, 0);
  } else {
    iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                     {const_cast<char*>(second.data()), second.size()}};
    const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
    size = ::syscall(SYS_sendmsg, fd_, &message, MSG_NOSIGNAL);
  }
  return size < 0 ? -errno : size;
}

}  // namespace hello::net
