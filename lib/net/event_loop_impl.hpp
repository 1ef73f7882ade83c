#pragma once

#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/intrusive/set.hpp>
#include <mutex>
#include <vector>

#include "net/event_loop.hpp"

namespace hello::net {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// A concrete type: copying the polymorphic default shows in profiles.
using Executor = asio::io_context::executor_type;
using AsioDescriptor = asio::posix::basic_stream_descriptor<Executor>;

struct EventLoop::Impl {
  Impl();

  void await_mail();
  void schedule(Timer& timer, TimePoint time);
  void set_alarm(TimePoint time);
  void expire_timers();

  // No locks at all: other threads reach the loop through the mailbox alone.
  asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};

  AsioDescriptor doorbell{context};
  std::uint64_t rings = 0;
  std::mutex mailbox_mutex;
  std::vector<std::function<void()>> mailbox;

  boost::intrusive::multiset<Timer, boost::intrusive::constant_time_size<false>> timers;
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> alarm{context};
  TimePoint alarm_time = kNever;
  bool expiry_imminent = false;
};

}  // namespace hello::net
