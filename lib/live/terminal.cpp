#include "live/terminal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::live {
namespace {

constexpr std::size_t kMostColumns = 400;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = to_lower(variable(name));
    if (!locale.empty())
      return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return false;
}

bool is_in_foreground() {
  // A terminal that does not control this process has no jobs to ask about.
  const pid_t group = ::tcgetpgrp(STDERR_FILENO);
  return group <= 0 || group == ::getpgrp();
}

}  // namespace

Terminal::Terminal() : exists_(::isatty(STDERR_FILENO) == 1 && variable("TERM") != "dumb") {
  if (!exists_) return;
  abilities_ = {.has_colour = variable("NO_COLOR").empty(), .has_unicode = locale_is_utf8()};
  // Opened anew, because processes that inherited one descriptor would also share a lock on it.
  lock_ = Descriptor(::open("/proc/self/fd/2", O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
}

bool Terminal::may_draw() const {
  if (!exists_) return false;
  if (is_in_foreground()) return ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  ::flock(lock_.get(), LOCK_UN);
  return false;
}

Screen Terminal::screen() const {
  Screen screen = abilities_;
  if (winsize size{}; ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    screen.columns = std::min<std::size_t>(size.ws_col, kMostColumns);
    screen.rows = size.ws_row;
  }
  // Terminals disagree on where the cursor is after the last column.
  screen.columns -= 1;
  // The cursor's line and the command above it stay in sight.
  screen.rows = std::max<std::size_t>(screen.rows, 3) - 2;
  return screen;
}

void Terminal::draw(const std::vector<std::string>& rows) {
  // Wrapping is off meanwhile, in case the terminal gives some character more columns than we did.
  std::string text = "\x1b[?7l\r\x1b[K";
  for (const std::string& row : rows) text += "\r\n" + row + "\x1b[K";
  text += fmt::format("\x1b[J\x1b[{}A\r\x1b[?7h", rows.size());
  write_all(STDERR_FILENO, text);
  has_drawn_ = true;
}

void Terminal::erase(bool whole_line) {
  if (!exists_) return;
  // Once the shell has the terminal back, the cursor's line holds its prompt.
  const bool owns_line = is_in_foreground();
  if (std::exchange(has_drawn_, false)) {
    // Ctrl-C and Ctrl-Z discard waiting output, which may have been the end of a `draw`.
    const std::string_view reset = abilities_.has_colour ? "\x1b[m\x1b[?7h" : "\x1b[?7h";
    write_all(STDERR_FILENO, fmt::format("{}{}\x1b[J", reset, whole_line && owns_line ? "\r" : ""));
  } else if (owns_line) {
    write_all(STDERR_FILENO, "\x1b[J");  // Another run's view may be there.
  }
}

}  // namespace hello::live
