#pragma once

#include <poll.h>

#include <optional>
#include <string>

#include "base/signals.hpp"
#include "study/bottleneck.hpp"
#include "study/child.hpp"
#include "study/plan.hpp"

// One run of a study, and what it needs around it.

namespace hello::study {

/// Thrown through a run, so that its processes and its link are removed on the way out.
struct Interrupted {
  int signal;
};

/// A study waits only through this, so that a signal to stop reaches it at once.
class Interruption {
 public:
  /// Returns after a moment, or throws Interrupted.
  void pause() const {
    pollfd waiting{stop_descriptor_, POLLIN};
    if (::poll(&waiting, 1, 20) > 0) throw Interrupted{stop_signal()};
  }

 private:
  int stop_descriptor_ = catch_stop_signals();
};

struct Certificate {
  std::string cert_path;
  std::string key_path;
};

/// Writes a new P-256 key, and a certificate for loopback and the shaped link that is its own authority.
Certificate make_certificate(const std::string& folder);

/// What the runs of a study share.
struct RunContext {
  std::string performance;  ///< The programs' paths.
  std::string hello;
  std::string scratch;         ///< A folder for files that nobody needs afterwards.
  std::string files_read_log;  ///< Where the children list the files that they read.
  Certificate certificate;
  const Interruption& interruption;
};

/// A fresh server for one run: hello, or the run's own command.
class ServerUnderTest {
 public:
  /// Returns once it listens, behind `link` if there is one and otherwise on loopback. Throws a StartError.
  ServerUnderTest(const PlannedRun& run, const RunContext& context, const ShapedLink* link);

  /// The flags that aim a run at it and watch it.
  Flags target_flags() const;

  pid_t pid() const { return process_->command_pid(); }
  ServerRoom room() const { return room_; }

  /// How it ended, if it has.
  std::optional<std::string> ending();

 private:
  Command hello_command(const std::string& port_file);
  Command shell_command();

  const PlannedRun& run_;
  const RunContext& context_;
  std::string address_;
  std::uint64_t port_ = 0;
  ServerRoom room_;
  std::optional<Child> process_;
};

/// Makes a fresh link and server if the run needs them, runs `performance` as a child, and adds what only
/// the study knows to its result. If there is no result, throws a UsageError or a StartError, as the child
/// did.
stats::Result perform(const PlannedRun& run, const RunContext& context);

}  // namespace hello::study
