#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.hpp"

namespace hello::load::script {

/// The ways in which a script's code comes to run.
enum class Callback : std::uint8_t {
  kNone,
  kTopLevel,
  kSetup,
  kInit,
  kRequest,
  kResponse,
  kDelay,
  kDone,
  kFinalizer
};

/// `request()`, `the top level` and so on.
std::string_view name_of(Callback callback);

/// Ends the process, as failed, when a script does not return. Nothing gentler will do: a loop that LuaJIT
/// has compiled heeds no hook, and neither does a module that waits in a system call.
///
/// `request`, `response` and `delay` have a time limit. Any code has one second once a blocked SIGINT or
/// SIGTERM is waiting. A call of C's `exit` while a watchdog exists also ends the process as failed.
class Watchdog {
 public:
  /// What one Lua state is running. Only the thread that runs it writes here.
  class alignas(64) Activity {
   public:
    void begin(Callback callback) {
      calls_.store(calls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      callback_.store(callback, std::memory_order_relaxed);
    }
    void end() { callback_.store(Callback::kNone, std::memory_order_relaxed); }
    Callback callback() const { return callback_.load(std::memory_order_relaxed); }
    std::uint64_t calls() const { return calls_.load(std::memory_order_relaxed); }

   private:
    std::atomic<std::uint64_t> calls_ = 0;
    std::atomic<Callback> callback_ = Callback::kNone;
  };

  /// A `limit` under one second counts as one second.
  Watchdog(std::string file, std::size_t states, Duration limit);
  ~Watchdog();

  Activity& activity(std::size_t state) { return activities_[state]; }

 private:
  void watch(const std::stop_token& stop);
  [[noreturn]] void end_process(Callback callback, std::string_view why, int status) const;

  std::string file_;
  Duration limit_;
  std::vector<Activity> activities_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::jthread thread_;
};

}  // namespace hello::load::script
