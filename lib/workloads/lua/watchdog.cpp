#include "workloads/lua/watchdog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <utility>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "base/text.hpp"
#include "workloads/lua/program.hpp"

namespace hello::load::lua {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTick = 100ms;
constexpr Duration kGrace = 1s;
constexpr Duration kTimeToHeedInterruption = 500ms;

std::atomic<int> live_watchdogs = 0;
std::atomic<bool> has_left_a_thread = false;

/// Ends the process at once. On a terminal it first erases the live view, which lies below the cursor.
[[noreturn]] void exit_saying(const std::string& message, int status) {
  write_all(STDERR_FILENO, (isatty(STDERR_FILENO) == 1 ? "\x1b[J" : "") + message);
  flush_streams();
  _exit(status);
}

void guard_exit(int status, void*) {
  // That thread may hold the lock of a file, for which `exit` would wait.
  if (has_left_a_thread) _exit(status);
  // A module or the FFI can call `exit(0)`, which would be taken for a run that passed.
  if (live_watchdogs > 0) exit_saying("FAILED: the script ended the process\n", 1);
}

}  // namespace

std::string_view name_of(Callback callback) {
  constexpr std::string_view kNames[] = {
      "",           "the top level", "setup()", "init()",      "request()",
      "response()", "delay()",       "done()",  "a finalizer", "the journey"};
  return kNames[static_cast<std::size_t>(callback)];
}

Watchdog::Watchdog(std::string file, std::size_t states, Duration limit)
    : file_(std::move(file)), limit_(std::max(limit, kGrace)), states_(states) {
  [[maybe_unused]] static const bool kGuardsExit = owns_process() && ::on_exit(guard_exit, nullptr) == 0;
  const SignalsBlocked in_the_new_thread;
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  ++live_watchdogs;
}

Watchdog::~Watchdog() {
  --live_watchdogs;
}

void Watchdog::set_interrupter(std::size_t state, std::function<void()> interrupt) {
  const std::scoped_lock lock(mutex_);
  states_[state].interrupt = std::move(interrupt);
}

std::string Watchdog::complaint() const {
  const std::scoped_lock lock(mutex_);
  return complaint_;
}

void Watchdog::supervise(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  std::future<void> outcome = task.get_future();
  is_supervising_ = true;
  std::thread thread(std::move(task));
  while (outcome.wait_for(kTick) != std::future_status::ready) {
    if (!has_given_up_) continue;
    thread.detach();
    has_left_a_thread = true;
    throw ScriptError(fmt::format("{}: {}", printable(file_), complaint()));
  }
  thread.join();
  is_supervising_ = has_given_up_ = false;
  outcome.get();
}

void Watchdog::watch(const std::stop_token& stop) {
  Duration signalled_for{};
  std::unique_lock lock(mutex_);
  while (!sleep_.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    if (stop_signal() != 0) signalled_for += kTick;
    for (Watched& state : states_) inspect(state, signalled_for);
  }
}

void Watchdog::inspect(Watched& state, Duration signalled_for) {
  const Callback callback = state.activity.callback();
  const std::uint64_t calls = state.activity.calls();
  if (std::exchange(state.calls, calls) == calls && callback != Callback::kNone) {
    state.running_for += kTick;
  } else {
    state.running_for = state.interrupted_for = {};
  }
  if (callback == Callback::kNone) return;
  // `done` may begin long after the signal, and still has its second.
  const bool ignores_signal =
      signalled_for > kGrace && (!(is_supervising_ || is_cleaning_up_) || state.running_for > kGrace);
  if (!ignores_signal && state.running_for < limit_) return;

  complaint_ = ignores_signal
                   ? fmt::format("{} was still running a second after the signal to stop", name_of(callback))
                   : fmt::format("{} has not {} in {} (see --timeout)", name_of(callback),
                                 callback == Callback::kJourney ? "sent or waited" : "returned",
                                 format_duration(limit_));
  if (state.interrupt) state.interrupt();
  state.interrupted_for += kTick;
  if (state.interrupted_for <= kTimeToHeedInterruption) return;
  if (is_supervising_) {
    has_given_up_ = true;
  } else if (owns_process()) {
    exit_saying(fmt::format("\nFAILED: {}: {}\n", printable(file_), complaint_),
                ignores_signal ? 128 + stop_signal() : 1);
  }
}

}  // namespace hello::load::lua
