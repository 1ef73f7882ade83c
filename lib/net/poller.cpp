#include "net/poller.hpp"

#include <sys/epoll.h>

#include <system_error>

namespace hello::net {

Poller::Poller() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw std::system_error(errno, std::generic_category());
}

int Poller::watch(int fd, Watcher& watcher, bool for_writing_too) {
  if (fd >= std::ssize(entries_)) entries_.resize(fd + 1);
  Entry& entry = entries_[fd];
  epoll_event event{EPOLLIN | EPOLLRDHUP | EPOLLET | (for_writing_too ? EPOLLOUT : 0U),
                    {.u64 = std::uint64_t{entry.generation} << 32 | static_cast<std::uint32_t>(fd)}};
  if (::epoll_ctl(epoll_.get(), entry.watcher == nullptr ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event) != 0)
    return errno;
  entry.watcher = &watcher;
  return 0;
}

void Poller::forget(int fd) {
  if (fd < std::ssize(entries_)) entries_[fd] = {nullptr, entries_[fd].generation + 1};
}

void Poller::dispatch(int timeout_ms) {
  constexpr int kMostEvents = 128;
  epoll_event events[kMostEvents];
  const int count = ::epoll_wait(epoll_.get(), events, kMostEvents, timeout_ms);
  for (int i = 0; i < count; ++i) {
    const std::uint64_t key = events[i].data.u64;
    const Entry entry = entries_[static_cast<std::uint32_t>(key)];
    if (entry.generation != key >> 32) continue;
    const auto has = [flags = events[i].events](std::uint32_t wanted) {
      return (flags & (wanted | EPOLLERR | EPOLLHUP)) != 0;
    };
    entry.watcher->on_ready({has(EPOLLIN), has(EPOLLOUT), has(EPOLLRDHUP)});
  }
}

}  // namespace hello::net
