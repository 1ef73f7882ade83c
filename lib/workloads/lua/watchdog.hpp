#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/clock.hpp"

namespace hello::load::lua {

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
  kFinalizer,
  kJourney
};

/// `request()`, `the top level` and so on.
std::string_view name_of(Callback callback);

/// Stops a script that overruns its time limit, or the second that it has after a signal to stop.
///
/// It first interrupts the Lua state, which raises an error there. A loop that LuaJIT has compiled takes no
/// notice, and neither does a module that waits in a system call. Under `supervise`, such a thread is left
/// behind. A thread of the run cannot be, so there our own programs end as failed, and a library waits.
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

  Activity& activity(std::size_t state) { return states_[state].activity; }

  /// Sets what interrupts a state, from the watchdog's thread. It must be emptied before the state closes.
  void set_interrupter(std::size_t state, std::function<void()> interrupt);
  /// Why a state has been interrupted.
  std::string complaint() const;

  /// From now on, code that begins after a signal to stop has its second too.
  void allow_cleaning_up() { is_cleaning_up_ = true; }

  /// Runs `work` on a thread of its own, waits for it, and passes on its exception. Throws a ScriptError if
  /// that thread has to be left behind, so `work` must own all that it uses, this watchdog included.
  void supervise(std::function<void()> work);

 private:
  /// Times are counted in ticks, so that a process which was suspended does not look stuck.
  struct Watched {
    Activity activity;
    std::function<void()> interrupt;
    std::uint64_t calls = 0;
    Duration running_for{};
    Duration interrupted_for{};
  };

  void watch(const std::stop_token& stop);
  void inspect(Watched& state, Duration signalled_for);

  const std::string file_;
  const Duration limit_;
  std::vector<Watched> states_;
  mutable std::mutex mutex_;
  std::string complaint_;
  std::atomic<bool> is_supervising_ = false;
  std::atomic<bool> is_cleaning_up_ = false;
  std::atomic<bool> has_given_up_ = false;
  std::condition_variable_any sleep_;
  std::jthread thread_;
};

}  // namespace hello::load::lua
