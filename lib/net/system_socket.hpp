#pragma once

#include <sys/socket.h>

#include "net/event_loop.hpp"
#include "net/poller.hpp"

// The kernel's sockets. `SystemLoop` hands them out.

namespace hello::net {

std::unique_ptr<Socket> make_system_socket(Poller& poller, Descriptor connected);

EventLoop::Connecting connect_system_socket(Poller& poller, const Endpoint& peer, const Endpoint* source);

/// Those of poll's `events` that hold for `fd` now, with any error or hang-up.
short poll_now(int fd, short events);

template <typename Value>
void set_option(int fd, int level, int option, const Value& value) {
  ::setsockopt(fd, level, option, &value, sizeof value);
}

}  // namespace hello::net
