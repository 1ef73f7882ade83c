#pragma once

#include <mutex>

#include "base/errors.hpp"
#include "workloads/common/kind.hpp"
#include "workloads/script/usage.hpp"
#include "workloads/script/watchdog.hpp"

// wrk's Lua scripts as a workload. A build without LuaJIT has only the flags.

namespace hello::load::script {

/// A script, and what it needs to know of the run.
struct ScriptSettings {
  std::string file;
  std::string text;
  std::vector<std::string> arguments;
  std::uint32_t threads = 1;  ///< In this process.
  Shard shard;
  RequestBasis basis;
  std::optional<std::string> body;
  /// Whether its requests go out as it wrote them. Otherwise they are taken apart and written anew.
  bool sends_raw_bytes = true;
};

/// It runs none of the script before the workload gets ready.
std::unique_ptr<Workload> make_script_workload(Planning& planning, ScriptSettings settings);

/// Throws a UsageError that names the line, unless the text is Lua. It runs nothing.
void check_syntax(const ScriptSettings& script);

struct ScriptError : UsageError {
  using UsageError::UsageError;
};

/// What all Lua states of one script share. Any thread may call it.
class Script {
 public:
  Script(ScriptSettings script_settings, http::Target run_target);

  /// Keeps the first error, which fails the run even if the script catches it. Returns it without secrets.
  std::string note_error(std::string message);
  [[noreturn]] void fail(std::string message) { throw ScriptError(note_error(std::move(message))); }
  /// Empty if there has been none.
  std::string first_error() const;

  /// A warning that has been given already is left out.
  void warn(std::string code, std::string message);
  std::vector<stats::Finding> warnings() const;

  /// The script has read `value` from the environment, which makes it a secret.
  void note_secret(std::string value);
  /// Those, and the secrets of the command line.
  std::vector<std::string> secrets() const;

  const ScriptSettings settings;
  const http::Target target;
  /// State 0 is the main one, and each thread has one more.
  Watchdog watchdog;
  /// Of the first thread's state. It is complete once that has run `init`.
  Usage usage;

 private:
  mutable std::mutex mutex_;
  std::string first_error_;
  std::vector<std::string> secrets_ = settings.basis.secrets;
  std::vector<stats::Finding> warnings_;
};

}  // namespace hello::load::script
