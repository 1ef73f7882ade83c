#pragma once

#include <sys/socket.h>

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <span>
#include <string_view>

#include "base/descriptor.hpp"
#include "net/event_loop.hpp"

namespace hello::net {

/// A non-blocking TCP socket on an event loop, which says when it can be read or written. Waits hold a
/// reference, so that they end harmlessly after it has been closed.
class Socket : public boost::intrusive_ref_counter<Socket, boost::thread_unsafe_counter> {
 public:
  using Ref = boost::intrusive_ptr<Socket>;

  /// Called from the event loop, and never after `close`.
  class Owner {
   public:
    virtual void on_readable() = 0;
    virtual void on_writable() = 0;

   protected:
    ~Owner() = default;
  };

  /// The loop watches `fd` from the first wait on, so a connection that never waits costs it nothing.
  static Ref make(EventLoop& loop, Descriptor fd, Owner& owner);

  virtual ~Socket() = default;

  /// Calls `on_readable` once something has happened since the last call. What was left unread then is not
  /// news. Both return an errno if the loop cannot watch the socket, and otherwise 0.
  [[nodiscard]] virtual int await_news() = 0;
  [[nodiscard]] virtual int await_writable() = 0;
  virtual void close() = 0;

  bool is_open() const { return fd_ >= 0; }
  int descriptor() const { return fd_; }

  /// Those of poll's `events` that hold now, with any error or hang-up.
  short poll(short events) const;

  /// Returns how many bytes came, 0 at the end, or minus an errno.
  ssize_t receive(std::span<char> space) const;
  /// Sends both in one call. Returns how many bytes left, or minus an errno. With `before_close` the kernel
  /// holds the last of them back, to share a packet with the close.
  ssize_t send(std::string_view first, std::string_view second, bool before_close) const;

 protected:
  explicit Socket(Owner& owner) : owner_(owner) {}

  Owner& owner_;
  int fd_ = -1;
};

template <typename Value>
void set_option(int fd, int level, int option, const Value& value) {
  ::setsockopt(fd, level, option, &value, sizeof value);
}

}  // namespace hello::net
