#include "live/display.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/standard_streams.hpp"
#include "live/view.hpp"

namespace hello::live {
namespace {

using namespace std::chrono_literals;

/// Also the wait for the first drawing, so that a very short run has none.
constexpr Duration kRedrawPeriod = 250ms;
constexpr Duration kLogPeriod = 10s;
/// The figures of a second are complete a little after its end.
constexpr Duration kLogDelay = 500ms;

constexpr std::size_t kPipeSize = 64 * kKiB;

}  // namespace

Display::Display(const Board& board, const Settings& settings)
    : board_(board), settings_(settings), next_log_line_(Clock::now() + kLogPeriod + kLogDelay) {
  if (!shows_anything()) return;
  stop_ = Descriptor(::eventfd(0, EFD_CLOEXEC));
  int ends[2] = {-1, -1};
  if (!stop_ || (terminal_.exists() && ::pipe2(ends, O_CLOEXEC) != 0))
    throw StartError("cannot show the run's progress: " + errno_text(errno));
  pipe_out_ = Descriptor(ends[0]);
  pipe_in_ = Descriptor(ends[1]);
  ::pthread_sigmask(SIG_BLOCK, nullptr, &mask_before_);
  if (terminal_.exists()) {
    ::fcntl(pipe_out_.get(), F_SETFL, O_NONBLOCK);
    signals_.emplace(std::initializer_list<int>{SIGTSTP, SIGQUIT});
    signal_thread_ = std::thread([this] {
      while (const int signal = signals_->wait()) obey(signal);
    });
  }
  thread_ = std::thread([this] { run(); });
}

Display::~Display() {
  if (!thread_.joinable()) return;
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
  if (signals_) {
    signals_->cancel();
    signal_thread_.join();
    signals_.reset();
  }
  if (pipe_out_) relay();
  terminal_.erase(/*whole_line=*/true);
  write_all(STDERR_FILENO, unfinished_line_);
  ::pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

bool Display::shares_standard_output() const {
  struct stat output{};
  struct stat error{};
  return terminal_.exists() && ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &error) == 0 &&
         S_ISCHR(output.st_mode) && output.st_rdev == error.st_rdev;
}

void Display::run() {
  for (TimePoint next = Clock::now() + kRedrawPeriod;;) {
    pollfd events[] = {{stop_.get(), POLLIN}, {pipe_out_.get(), POLLIN}};
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
    ::poll(events, std::size(events), static_cast<int>(std::max(wait, 0ms).count()));
    if (events[0].revents != 0) return;
    const std::scoped_lock lock(terminal_mutex_);
    if (events[1].revents != 0) relay();
    if (const TimePoint now = Clock::now(); now >= next) {
      show(now);
      next = terminal_.exists() ? now + kRedrawPeriod : next_log_line_;
    }
  }
}

void Display::show(TimePoint now) {
  const bool line_is_due = now >= next_log_line_;
  while (next_log_line_ <= now) next_log_line_ += kLogPeriod;
  if (is_output_behind(STDERR_FILENO)) return;  // Figures that wait would be stale when they are read.
  if (terminal_.may_draw()) {
    Screen screen = terminal_.screen();
    if (settings_.is_brief) screen.rows = 1;
    terminal_.draw(view_rows(board_.newest(), screen));
  } else if (line_is_due && settings_.logs) {
    terminal_.erase(/*whole_line=*/false);
    for (const auto& group : board_.newest()) write_all(STDERR_FILENO, log_line(*group) + "\n");
  }
}

void Display::relay() {
  std::string piece(kPipeSize, '\0');
  const ssize_t size = ::read(pipe_out_.get(), piece.data(), piece.size());
  if (size <= 0) return;
  unfinished_line_.append(piece, 0, static_cast<std::size_t>(size));
  if (unfinished_line_.size() > kPipeSize && unfinished_line_.find('\n') == std::string::npos)
    unfinished_line_ += '\n';
  const std::size_t end = unfinished_line_.rfind('\n');
  if (end == std::string::npos) return;
  terminal_.erase(/*whole_line=*/true);
  std::fwrite(unfinished_line_.data(), 1, end + 1, stderr);
  unfinished_line_.erase(0, end + 1);
}

void Display::obey(int signal) {
  const std::scoped_lock lock(terminal_mutex_);
  terminal_.erase(/*whole_line=*/false);
  flush_streams();
  signals_->pass_on(signal);
}

}  // namespace hello::live
