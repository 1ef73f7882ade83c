#include "net/poller.hpp"

#include <array>
#include <system_error>

#include "base/clock.hpp"

namespace hello::net {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchSize = BulkIo::kMostTransfers;
constexpr std::size_t kMostEvents = 4 * kBatchSize;

/// When watchers are slow, what they have written leaves after this long, and not at the end of the batch.
/// Otherwise one connection's work would show in the latency of the others.
constexpr Duration kLongestHold = 50us;

int descriptor_in(std::uint64_t key) {
  return static_cast<int>(key & UINT32_MAX);
}

}  // namespace

Poller::Poller() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw std::system_error(errno, std::generic_category());
}

Poller::Key Poller::key_of(int fd) const {
  return Key{entries_[fd].generation} << 32 | static_cast<std::uint32_t>(fd);
}

Watcher* Poller::watcher_of(Key key) const {
  const Entry& entry = entries_[descriptor_in(key)];
  return entry.generation == key >> 32 ? entry.watcher : nullptr;
}

int Poller::watch(int fd, Watcher& watcher, bool for_writing_too) {
  if (fd >= std::ssize(entries_)) entries_.resize(fd + 1);
  Entry& entry = entries_[fd];
  epoll_event event{EPOLLIN | EPOLLRDHUP | EPOLLET | (for_writing_too ? EPOLLOUT : 0U), {.u64 = key_of(fd)}};
  if (::epoll_ctl(epoll_.get(), entry.watcher == nullptr ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event) != 0)
    return errno;
  entry.watcher = &watcher;
  return 0;
}

void Poller::forget(int fd) {
  if (fd < std::ssize(entries_)) entries_[fd] = {nullptr, entries_[fd].generation + 1};
}

bool Poller::hold_output(int fd) {
  if (!in_batch_ || holding_.size() == kBatchSize) return false;
  if (fd >= std::ssize(entries_) || entries_[fd].watcher == nullptr) return false;
  holding_.push_back(key_of(fd));
  return true;
}

bool Poller::dispatch(int timeout_ms) {
  std::array<epoll_event, kMostEvents> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  std::span<const epoll_event> left(events.data(), std::max(count, 0));
  while (left.size() > 1) {
    const std::size_t size = std::min(left.size(), kBatchSize);
    handle_batch(left.first(size));
    left = left.subspan(size);
  }
  if (!left.empty()) notify(left.front(), nullptr);
  return count == std::ssize(events);
}

void Poller::catch_up() {
  // Bounded, since busy descriptors become ready again.
  for (std::size_t seen = 0; seen <= entries_.size() && dispatch(0);) seen += kMostEvents;
}

void Poller::notify(const epoll_event& event, const Transfer* read_ahead) const {
  const auto has = [&](std::uint32_t wanted) { return (event.events & (wanted | EPOLLERR | EPOLLHUP)) != 0; };
  if (Watcher* watcher = watcher_of(event.data.u64))
    watcher->on_ready({has(EPOLLIN), has(EPOLLOUT), has(EPOLLRDHUP), read_ahead});
}

void Poller::handle_batch(std::span<const epoll_event> events) {
  std::array<Transfer, kBatchSize> reads;
  std::array<const Transfer*, kBatchSize> read_of_event{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Key key = events[i].data.u64;
    const Watcher* watcher = watcher_of(key);
    if ((events[i].events & EPOLLIN) == 0 || watcher == nullptr || !watcher->wants_read_ahead()) continue;
    reads[count] = {descriptor_in(key), read_spaces_[count].bytes};
    read_of_event[i] = &reads[count++];
  }
  bulk_io_.receive(std::span(reads).first(count));

  batch_output([&] {
    TimePoint send_by = Clock::now() + kLongestHold;
    for (std::size_t i = 0; i < events.size(); ++i) {
      notify(events[i], read_of_event[i]);
      if (holding_.empty() || Clock::now() < send_by) continue;
      send_held_output();
      send_by = Clock::now() + kLongestHold;
    }
  });
}

void Poller::send_held_output() {
  std::array<Transfer, kBatchSize> sends;
  std::size_t count = 0;
  for (const Key key : holding_) {
    Watcher* watcher = watcher_of(key);
    const std::string_view bytes = watcher != nullptr ? watcher->release_output() : std::string_view();
    if (!bytes.empty())
      sends[count++] = {descriptor_in(key), {const_cast<char*>(bytes.data()), bytes.size()}};
  }
  holding_.clear();
  const std::span<Transfer> due = std::span(sends).first(count);
  bulk_io_.send(due);
  for (const Transfer& sent : due) entries_[sent.fd].watcher->on_released_output_sent(sent.result);
}

}  // namespace hello::net
