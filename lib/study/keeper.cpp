#include "study/keeper.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/clock.hpp"
#include "base/process.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

/// No request is in flight by then, so this is only for flushing files.
constexpr Duration kGrace = 1s;

/// Collects those that have ended. Returns whether any child is left.
bool reap(pid_t command, int& status) {
  for (int raw = 0;;) {
    const pid_t pid = ::waitpid(-1, &raw, WNOHANG);
    if (pid <= 0) return pid == 0;
    if (pid == command) status = exit_status(raw);
  }
}

}  // namespace

int keep(pid_t command, int lifeline, bool is_first_in_pid_namespace) {
  // The copies of the study's descriptors would hold on to its lock and its link.
  ::dup2(lifeline, STDIN_FILENO);
  ::close_range(STDERR_FILENO + 1, ~0U, 0);
  int status = -1;
  for (pollfd closed{STDIN_FILENO, POLLIN}; ::poll(&closed, 1, 50) <= 0;) {
    if (!reap(command, status)) return status;
  }
  // Once the command is collected, its id may be someone else's.
  if (status < 0) ::kill(-command, SIGTERM);
  // In a PID namespace, /proc shows ids that mean nothing here; but there, leaving ends all the rest.
  const auto signal_children = [&](int number) {
    if (is_first_in_pid_namespace) return;
    for (const pid_t child : children_of(::getpid())) {
      if (number == SIGKILL || child != command) ::kill(child, number);
    }
  };
  signal_children(SIGTERM);
  for (const TimePoint deadline = Clock::now() + kGrace; reap(command, status);
       std::this_thread::sleep_for(5ms)) {
    if (Clock::now() < deadline) continue;
    if (is_first_in_pid_namespace || Clock::now() > deadline + 5s) break;
    signal_children(SIGKILL);
  }
  return status;
}

int exit_status(int raw) {
  return WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
}

int wait_for_exit(pid_t child) {
  int raw = 0;
  while (::waitpid(child, &raw, 0) < 0 && errno == EINTR) continue;
  return exit_status(raw);
}

}  // namespace hello::study
