#pragma once

#include <optional>
#include <string>

#include "study/bottleneck.hpp"
#include "study/certificate.hpp"
#include "study/child.hpp"
#include "study/interruption.hpp"
#include "study/plan.hpp"

namespace hello::study {

/// What the runs of a study share.
struct Workshop {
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
  ServerUnderTest(const PlannedRun& run, const Workshop& workshop, const ShapedLink* link);

  /// The flags that aim a run at it and watch it.
  Flags target_flags() const;

  ServerRoom room() const { return room_; }

  /// How it ended, if it has.
  std::optional<std::string> ending();

 private:
  Command hello_command(const std::string& port_file);
  Command shell_command();

  const PlannedRun& run_;
  const Workshop& workshop_;
  std::string address_;
  std::uint64_t port_ = 0;
  ServerRoom room_;
  std::optional<Child> process_;
};

}  // namespace hello::study
