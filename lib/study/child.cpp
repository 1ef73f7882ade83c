#include "study/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

constexpr off_t kMostOutput = kMiB;
/// The time from SIGTERM to SIGKILL. No request is in flight by then, so a server has only files to flush.
constexpr Duration kGrace = 1s;

[[noreturn]] void give_up(std::string_view what) {
  write_all(STDERR_FILENO, fmt::format("cannot {}: {}\n", what, errno_text(errno)));
  ::_exit(127);
}

/// A user who is not root in the namespace would lose the capability on exec, unless it is ambient.
void keep_network_capability() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};
  ::syscall(SYS_capget, &header, data);
  data[0].inheritable |= 1U << CAP_NET_ADMIN;
  ::syscall(SYS_capset, &header, data);
  ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_ADMIN, 0, 0);
}

[[noreturn]] void execute(const Command& command) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  if (command.administers_network) keep_network_capability();
  if (command.inherited >= 0) ::fcntl(command.inherited, F_SETFD, 0);
  for (const auto& [name, value] : command.environment) {
    if (::setenv(name.c_str(), value.c_str(), 1) != 0) give_up("set " + name);
  }
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  ::execv(arguments[0], arguments.data());
  give_up("run " + command.arguments[0]);
}

/// From `waitpid`'s form to the shell's: the status, or 128 plus the signal.
int exit_status(int raw) {
  return WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
}

/// Collects the children that have ended. Returns whether any child is left.
bool reap(pid_t command, int& status) {
  for (int raw = 0;;) {
    const pid_t pid = ::waitpid(-1, &raw, WNOHANG);
    if (pid <= 0) return pid == 0;
    if (pid == command) status = exit_status(raw);
  }
}

/// Runs in a keeper: a process that has started `command` as the leader of a process group, and that adopts
/// orphans. It waits until the command and all its descendants have ended, or ends them once `lifeline`
/// closes, which happens even if the study is killed. Returns the command's exit status.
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
  // In a PID namespace, /proc shows the ids of the outer one. They are not needed, since the kernel ends all
  // its processes when the first one exits.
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

/// Runs in the new process, and makes it the command or its keeper.
[[noreturn]] void become(const Command& command, pid_t parent, int output, int lifeline) {
  // In a session of its own it gets no Ctrl-C, and a keeper survives a kill of our process group.
  ::setsid();
  const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  ::dup2(null, STDIN_FILENO);
  ::dup2(command.contained ? null : output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  const auto [user, network] = command.namespaces;
  if (user >= 0 && ::setns(user, CLONE_NEWUSER) != 0) give_up("enter the link's user namespace");
  if (network >= 0 && ::setns(network, CLONE_NEWNET) != 0) give_up("enter the link's network namespace");
  if (!command.contained) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    execute(command);
  }
  if (network >= 0) {
    // When the first process of a PID namespace ends, even by SIGKILL, the kernel ends all the others.
    if (::unshare(CLONE_NEWPID) != 0) give_up("make a PID namespace");
    const pid_t keeper = ::fork();
    if (keeper < 0) give_up("start a process");
    if (keeper > 0) ::_exit(wait_for_exit(keeper));
  }
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = ::fork();
  if (pid < 0) give_up("start a process");
  if (pid > 0) ::_exit(keep(pid, lifeline, network >= 0));
  ::setpgid(0, 0);
  execute(command);
}

}  // namespace

Child::Child(const Command& command)
    : keepers_(!command.contained                ? 0
               : command.namespaces.network >= 0 ? 2
                                                 : 1),
      output_(::memfd_create("output", MFD_CLOEXEC)) {
  // Were it ignored, as a parent may leave it, no exit status could be collected.
  std::signal(SIGCHLD, SIG_DFL);
  int ends[2] = {-1, -1};
  const bool ready =
      output_ && ::fcntl(output_.get(), F_SETFL, O_APPEND) == 0 && ::pipe2(ends, O_CLOEXEC) == 0;
  const Descriptor far_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  const pid_t parent = ::getpid();
  pid_ = ready ? ::fork() : -1;
  if (pid_ < 0) throw StartError("cannot start a process: " + errno_text(errno));
  if (pid_ > 0) return;
  lifeline_ = Descriptor();
  become(command, parent, output_.get(), far_end.get());
}

Child::~Child() {
  lifeline_ = Descriptor();
  if (status_) return;
  // A run that is asked to stop still cleans up what its users made.
  if (keepers_ == 0) ::kill(pid_, SIGTERM);
  wait_for_exit(pid_);
}

std::optional<int> Child::status() {
  // A server that logs every request must not fill the memory.
  if (::lseek(output_.get(), 0, SEEK_END) > kMostOutput && ::ftruncate(output_.get(), 0) != 0) {
    throw StartError("cannot trim a process's output: " + errno_text(errno));
  }
  if (int raw = 0; !status_ && ::waitpid(pid_, &raw, WNOHANG) == pid_) status_ = exit_status(raw);
  return status_;
}

int Child::wait() {
  if (!status_) status_ = wait_for_exit(pid_);
  return *status_;
}

pid_t Child::command_pid() const {
  pid_t pid = pid_;
  for (int i = 0; i < keepers_; ++i) {
    if (const std::vector<pid_t> children = children_of(pid); !children.empty()) pid = children.front();
  }
  return pid;
}

std::string Child::last_words() const {
  std::string tail(4096, '\0');
  const off_t from = std::max<off_t>(0, ::lseek(output_.get(), 0, SEEK_END) - std::ssize(tail));
  tail.resize(std::max<ssize_t>(0, ::pread(output_.get(), tail.data(), tail.size(), from)));
  std::vector<std::string_view> lines = split(tail, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with("See '"); });
  if (lines.size() > 2) lines.erase(lines.begin(), lines.end() - 2);
  return printable(fmt::format("{}", fmt::join(lines, " ")), 600);
}

int wait_for_exit(pid_t child) {
  int raw = 0;
  while (::waitpid(child, &raw, 0) < 0 && errno == EINTR) continue;
  return exit_status(raw);
}

}  // namespace hello::study
