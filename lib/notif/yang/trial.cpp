#if HELLO_WITH_YANG

#include "notif/yang/trial.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <memory>
#include <optional>
#include <thread>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/yang/context.hpp"

namespace hello::notif::yang {
namespace {

constexpr int kMostIdleChecks = 2000;

/// In memory that the child shares, so that what it has written outlasts a crash.
struct Progress {
  std::size_t parsed = 0;
  bool has_succeeded = false;
  char cause[2048] = "";
  char place[2048] = "";
};

[[noreturn]] void load_in_child(std::span<const std::string* const> texts, const SourceFiles& files,
                                Stage last, Progress& progress) noexcept {
  // It must not keep the server's ports and locks, run its signal handlers, outlive it, or dump core.
  ::close_range(0, ~0U, 0);
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_DUMPABLE, 0);

  Context context(files);
  report_errors_at_once([&](const std::string& cause, std::string_view place) {
    cause.copy(progress.cause, sizeof progress.cause - 1);
    place.copy(progress.place, sizeof progress.place - 1);
    ::_exit(0);  // Cleaning up is slow, and is where libyang crashes.
  });
  for (; progress.parsed < texts.size(); ++progress.parsed) {
    if (!context.parse(*texts[progress.parsed])) ::_exit(0);
  }
  progress.has_succeeded = last == Stage::kParse || context.compile();
  ::_exit(0);
}

/// Empty if the child had to be killed. A lock that another thread held at the fork, such as that of the time
/// zone, is never released in the child. It waits for nothing else, so it is stuck if it uses no CPU time.
std::optional<siginfo_t> await_unless_stuck(pid_t child, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  clockid_t cpu_clock{};
  ::clock_getcpuclockid(child, &cpu_clock);
  timespec used{};
  for (int idle_checks = 0; idle_checks < kMostIdleChecks && !stop.stop_requested();) {
    siginfo_t end{};
    if (::waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOHANG) != 0 || end.si_pid != 0)
      return end;
    std::this_thread::sleep_for(1ms);
    const timespec before = used;
    const bool is_idle = ::clock_gettime(cpu_clock, &used) == 0 && used.tv_sec == before.tv_sec &&
                         used.tv_nsec == before.tv_nsec;
    idle_checks = is_idle ? idle_checks + 1 : 0;
  }
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  return std::nullopt;
}

}  // namespace

Trial try_loading(std::span<const std::string* const> texts, const SourceFiles& files, Stage last,
                  const std::stop_token& stop) {
  void* const shared =
      ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw UsageError("cannot try the modules: " + errno_text(errno));
  const std::unique_ptr<Progress, void (*)(Progress*)> progress(
      new (shared) Progress, [](Progress* at) { ::munmap(at, sizeof *at); });
  std::optional<siginfo_t> end;
  while (!end) {
    *progress = {};
    const pid_t child = ::fork();
    if (child < 0) throw UsageError("cannot start a process to try the modules: " + errno_text(errno));
    if (child == 0) load_in_child(texts, files, last, *progress);
    end = await_unless_stuck(child, stop);
    if (stop.stop_requested()) throw UsageError("the server is stopping");
  }
  if (progress->has_succeeded) return {};

  Trial trial{progress->cause, progress->place};
  if (trial.cause.empty())
    trial.cause =
        end->si_code == CLD_EXITED ? "libyang rejects it, and gives no reason" : "libyang crashes on it";
  if (progress->parsed < texts.size()) trial.unparsed = progress->parsed;
  return trial;
}

Trial::Suspect Trial::suspect() const {
  Suspect suspect;
  // Such as /a:box/b:size, or /c:{deviation='/prefix:box'}, where the braces hold no module's name.
  for (std::string_view rest = place; !rest.empty();) {
    const std::string_view step = take_until(rest, '/');
    const std::size_t colon = step.find(':');
    const std::size_t brace = step.find('{');
    if (colon < brace) suspect.module = step.substr(0, colon);
    if (brace == std::string_view::npos) continue;
    if (colon + 1 == brace &&
        (step.substr(brace).starts_with("{deviation=") || step.substr(brace).starts_with("{augment="))) {
      suspect.is_certain = true;
      break;
    }
    if (!step.ends_with('}')) take_until(rest, '}');
  }
  return suspect;
}

}  // namespace hello::notif::yang

#endif
