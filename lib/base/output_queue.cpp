#include "base/output_queue.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <thread>

#include "base/files.hpp"
#include "base/signals.hpp"

namespace hello {
namespace {

std::pair<std::uint64_t, std::uint64_t> device_and_inode(int descriptor) {
  struct stat status{};
  ::fstat(descriptor, &status);
  return {status.st_dev, status.st_ino};
}

}  // namespace

OutputQueue::OutputQueue(int descriptor, Limits limits)
    : destination_(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
      limits_(limits),
      device_and_inode_(device_and_inode(descriptor)) {
  const SignalsBlocked in_the_new_thread;
  std::thread([this] { write_for_ever(); }).detach();
}

bool OutputQueue::leads_to(int descriptor) const {
  return device_and_inode(descriptor) == device_and_inode_;
}

void OutputQueue::add(std::string_view text) {
  const std::lock_guard lock(mutex_);
  push(std::string(text));
}

void OutputQueue::offer(std::string_view text) {
  std::unique_lock lock(mutex_);
  if (wait_until_under(lock, limits_.bytes, limits_.patience)) return push(std::string(text));
  dropped_lines_ += std::ranges::count(text, '\n');
}

bool OutputQueue::is_empty() {
  const std::lock_guard lock(mutex_);
  return texts_.empty();
}

bool OutputQueue::drain() {
  constexpr Duration kPatience = std::chrono::seconds(1);
  std::unique_lock lock(mutex_);
  last_progress_ = Clock::now();
  return wait_until_under(lock, 1, kPatience);
}

int OutputQueue::error() {
  const std::lock_guard lock(mutex_);
  return error_;
}

void OutputQueue::push(std::string text) {
  if (text.empty()) return;
  if (texts_.empty()) last_progress_ = Clock::now();
  queued_bytes_ += text.size();
  texts_.push_back(std::move(text));
  changed_.notify_all();
}

bool OutputQueue::wait_until_under(std::unique_lock<std::mutex>& lock, std::size_t bytes, Duration patience) {
  while (queued_bytes_ >= bytes && Clock::now() < last_progress_ + patience)
    changed_.wait_until(lock, last_progress_ + patience);
  return queued_bytes_ < bytes;
}

void OutputQueue::write_for_ever() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !texts_.empty(); });
    // A write for each line keeps it whole in a pipe that others write to as well. A long text goes in
    // pieces, so that a slow reader does not look like one that has stopped.
    for (std::string_view rest = texts_.front(); !rest.empty();) {
      const std::string_view piece = rest.substr(0, PIPE_BUF);
      rest.remove_prefix(piece.size());
      lock.unlock();
      const int failure = write_now(destination_.get(), piece);
      lock.lock();
      error_ = failure;
      queued_bytes_ -= piece.size();
      last_progress_ = Clock::now();
    }
    texts_.pop_front();
    if (texts_.empty() && dropped_lines_ > 0) {
      push(fmt::format("{} lines were dropped, because this output was not being read.\n",
                       std::exchange(dropped_lines_, 0)));
    }
    changed_.notify_all();
  }
}

}  // namespace hello
