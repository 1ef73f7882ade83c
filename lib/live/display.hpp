#pragma once

#include <csignal>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/signals.hpp"
#include "live/board.hpp"
#include "live/terminal.hpp"

namespace hello::live {

/// Shows a board on standard error while it exists: as a view in a terminal, and otherwise as a line every
/// ten seconds. It has its own thread, and leaves the terminal clean when it ends or the process is
/// suspended.
///
/// Make it before the run's threads, which inherit the signals that it blocks.
class Display {
 public:
  struct Settings {
    bool is_brief = false;  ///< The view is a single line.
    bool logs = true;       ///< Whether to write lines when there is no view.
  };

  /// `board` outlives it. Throws a StartError.
  Display(const Board& board, const Settings& settings);
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display();

  bool shows_anything() const { return terminal_.exists() || settings_.logs; }

  /// Whether standard output is the view's terminal, so that what is printed there would mix with the view.
  bool shares_standard_output() const;
  /// A descriptor for such output. Its lines appear above the view.
  int above_view() const { return pipe_in_.get(); }

 private:
  void run();
  void show(TimePoint now);
  /// Passes on the whole lines that have come through the pipe.
  void relay();
  void obey(int signal);

  const Board& board_;
  const Settings settings_;
  Terminal terminal_;
  sigset_t mask_before_{};
  std::optional<Signals> signals_;  ///< SIGTSTP and SIGQUIT, which must wait until the view is erased.
  Descriptor stop_;
  Descriptor pipe_in_;
  Descriptor pipe_out_;
  std::string unfinished_line_;
  TimePoint next_log_line_;
  std::mutex terminal_mutex_;  ///< Between the two threads.
  std::thread thread_;
  std::thread signal_thread_;
};

}  // namespace hello::live
