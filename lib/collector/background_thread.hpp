#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace hello::server {

/// Runs slow tasks in order, on a thread that gives way to the event loops on a busy core.
class BackgroundThread {
 public:
  BackgroundThread();
  /// Waits for the task that is running, and drops the rest.
  ~BackgroundThread();

  void post(std::function<void()> task);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hello::server
