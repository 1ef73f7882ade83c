#include "workloads/script/watchdog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace hello::load::script {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTick = 100ms;
constexpr Duration kGrace = 1s;

std::atomic<int> live_watchdogs = 0;

/// Ends the process at once. On a terminal it first erases the live view, which lies below the cursor.
[[noreturn]] void exit_saying(const std::string& message, int status) {
  write_all(STDERR_FILENO, (isatty(STDERR_FILENO) == 1 ? "\x1b[J" : "") + message);
  _exit(status);
}

/// A module or the FFI can call `exit(0)`, which a caller would take for a run that passed.
void fail_early_exit() {
  if (live_watchdogs == 0) return;
  exit_saying("FAILED: the script ended the process\n", 1);
}

/// SIGINT or SIGTERM if one is waiting, and otherwise 0.
int waiting_signal() {
  sigset_t waiting;
  sigpending(&waiting);
  for (const int number : {SIGINT, SIGTERM}) {
    if (sigismember(&waiting, number) == 1) return number;
  }
  return 0;
}

bool has_time_limit(Callback callback) {
  return callback == Callback::kRequest || callback == Callback::kResponse || callback == Callback::kDelay;
}

}  // namespace

std::string_view name_of(Callback callback) {
  constexpr std::string_view kNames[] = {"",           "the top level", "setup()", "init()",     "request()",
                                         "response()", "delay()",       "done()",  "a finalizer"};
  return kNames[static_cast<std::size_t>(callback)];
}

Watchdog::Watchdog(std::string file, std::size_t states, Duration limit)
    : file_(std::move(file)), limit_(std::max(limit, kGrace)), activities_(states) {
  [[maybe_unused]] static const int kRegistered = std::atexit(fail_early_exit);
  const SignalsBlocked in_the_new_thread;
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  ++live_watchdogs;
}

Watchdog::~Watchdog() {
  --live_watchdogs;
}

void Watchdog::watch(const std::stop_token& stop) {
  // Time is counted in ticks, so that a process which was suspended does not look stuck.
  struct Seen {
    std::uint64_t calls = 0;
    Duration unchanged_for{};
  };
  std::vector<Seen> seen(activities_.size());
  Duration signalled_for{};
  std::unique_lock lock(mutex_);
  while (!sleep_.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    const int signal = waiting_signal();
    signalled_for = signal == 0 ? Duration() : signalled_for + kTick;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const Callback callback = activities_[i].callback();
      const std::uint64_t calls = activities_[i].calls();
      const bool is_same_call = callback != Callback::kNone && calls == seen[i].calls;
      seen[i] = {calls, is_same_call ? seen[i].unchanged_for + kTick : Duration()};
      if (callback != Callback::kNone && signalled_for > kGrace)
        end_process(callback, "was still running a second after the signal to stop", 128 + signal);
      if (has_time_limit(callback) && seen[i].unchanged_for >= limit_)
        end_process(callback, fmt::format("has not returned in {} (see --timeout)", format_duration(limit_)),
                    1);
    }
  }
}

void Watchdog::end_process(Callback callback, std::string_view why, int status) const {
  exit_saying(fmt::format("\nFAILED: {}: {} {}\n", printable(file_), name_of(callback), why), status);
}

}  // namespace hello::load::script
