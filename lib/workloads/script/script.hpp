#pragma once

#include <mutex>

#include "base/errors.hpp"
#include "engine/workload.hpp"
#include "workloads/script/usage.hpp"
#include "workloads/script/watchdog.hpp"

// wrk's Lua scripts as a workload. Only a build with LuaJIT has this folder.

namespace hello::load::script {

/// Runs the script as far as wrk does before its first request. Throws a UsageError if that fails.
std::unique_ptr<Workload> make_script_workload(const WorkloadSettings& settings, const http::Target& target);

/// Throws a UsageError that names the line, unless the text is Lua. It runs nothing.
void check_syntax(const ScriptSettings& script);

struct ScriptError : UsageError {
  using UsageError::UsageError;
};

/// What all Lua states of one script share. Any thread may call it.
class Script {
 public:
  Script(WorkloadSettings workload_settings, http::Target run_target);

  /// Keeps the first error, which fails the run even if the script catches it. Returns it without secrets.
  std::string note_error(std::string message);
  [[noreturn]] void fail(std::string message) { throw ScriptError(note_error(std::move(message))); }
  /// Empty if there has been none.
  std::string first_error() const;

  /// A warning that has been given already is left out.
  void warn(std::string code, std::string message);
  std::vector<stats::Warning> warnings() const;

  /// The script has read `value` from the environment, which makes it a secret.
  void note_secret(std::string value);
  /// Those, and the secrets of the command line.
  std::vector<std::string> secrets() const;

  const WorkloadSettings workload;
  const ScriptSettings& settings = *workload.script;
  const http::Target target;
  /// State 0 is the main one, and each thread has one more.
  Watchdog watchdog;
  /// Of the first thread's state. It is complete once that has run `init`.
  Usage usage;

 private:
  mutable std::mutex mutex_;
  std::string first_error_;
  std::vector<std::string> secrets_ = settings.secrets;
  std::vector<stats::Warning> warnings_;
};

}  // namespace hello::load::script
