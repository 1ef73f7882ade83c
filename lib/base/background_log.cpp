#include "base/background_log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/files.hpp"
#include "base/signals.hpp"

namespace hello {
namespace {

constexpr std::size_t kMostQueuedBytes = kMiB;

class LogQueue {
 public:
  void add(std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (queued_bytes_ + line.size() > kMostQueuedBytes) {
      ++dropped_;
      return;
    }
    push(std::string(line));
  }

  [[noreturn]] void write_for_ever() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !lines_.empty(); });
      // A write for each line keeps it whole in a pipe that others write to as well.
      const std::string_view line = lines_.front();
      lock.unlock();
      write_all(STDERR_FILENO, line);
      lock.lock();
      queued_bytes_ -= line.size();
      lines_.pop_front();
      ++written_;
      if (lines_.empty() && dropped_ > 0) {
        push(fmt::format("{} log lines were dropped, because standard error was not being read.\n",
                         std::exchange(dropped_, 0)));
      }
      changed_.notify_all();
    }
  }

  void wait_until_written() {
    std::unique_lock lock(mutex_);
    while (!lines_.empty()) {
      const std::uint64_t before = written_;
      if (!changed_.wait_for(lock, std::chrono::seconds(1), [&] { return written_ != before; })) return;
    }
  }

 private:
  void push(std::string line) {
    queued_bytes_ += line.size();
    lines_.push_back(std::move(line));
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;  ///< The first stays here while it is being written.
  std::size_t queued_bytes_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t dropped_ = 0;
};

/// Never destroyed, since the writer may still be blocked when the process ends.
LogQueue& log_queue() {
  static LogQueue& queue = *new LogQueue;
  return queue;
}

ssize_t queue_text(void*, const char* text, std::size_t size) {
  log_queue().add({text, size});
  return static_cast<ssize_t>(size);
}

}  // namespace

BackgroundLog::BackgroundLog() {
  {
    const SignalsBlocked blocked;
    std::thread([] { log_queue().write_for_ever(); }).detach();
  }
  // The message about an uncaught exception must be written before the process aborts.
  static std::FILE* const kDirect = stderr;
  static const std::terminate_handler kTerminate = std::get_terminate();
  std::set_terminate([] {
    log_queue().wait_until_written();
    stderr = kDirect;
    kTerminate();
  });
  std::FILE* const queued = fopencookie(nullptr, "w", {.write = queue_text});
  if (queued == nullptr) throw std::bad_alloc();
  std::setvbuf(queued, nullptr, _IONBF, 0);
  stderr = queued;
}

BackgroundLog::~BackgroundLog() {
  log_queue().wait_until_written();
}

}  // namespace hello
