#include "loader.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <csignal>

#include "report/progress.hpp"

namespace hello::performance {
namespace {

/// One line at the bottom of a terminal, which is gone when the object is.
class LiveLine {
 public:
  LiveLine() = default;
  LiveLine(const LiveLine&) = delete;
  LiveLine& operator=(const LiveLine&) = delete;
  ~LiveLine() { show(""); }

  void show(const std::string& text) const {
    if (on_terminal_) std::fputs(fmt::format("\r{}\x1b[K", text).c_str(), stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
};

}  // namespace

Loader::Loader(load::Plan plan) : prepared_(std::move(plan)), signals_({SIGINT, SIGTERM}) {}

stats::Result Loader::run(const load::RunSettings& settings, stats::Config config) {
  const LiveLine line;
  const auto show = [&](const stats::Progress& now) { line.show(report::progress_line(now)); };
  stats::Result result = prepared_.run(settings, std::move(config), {signals_.descriptor(), show});
  if (pollfd waiting{signals_.descriptor(), POLLIN}; poll(&waiting, 1, 0) == 1)
    signal_status_ = 128 + signals_.wait();
  return result;
}

void Loader::conclude(stats::Result& result) {
  // The signal is blocked, so it only waits again. That tells the script's watchdog to allow `done` no more
  // than a second.
  if (signal_status_) ::kill(::getpid(), *signal_status_ - 128);
  prepared_.conclude(result);
}

}  // namespace hello::performance
