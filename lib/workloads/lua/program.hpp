#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "results/result.hpp"
#include "workloads/lua/watchdog.hpp"

namespace hello::load::lua {

struct ScriptError : UsageError {
  using UsageError::UsageError;
};

struct Source {
  std::string file;
  std::string text;
};

/// Line ends are left to Lua, which reads all kinds. Bytes that are not UTF-8 stay. Throws a UsageError.
Source read_source(const std::string& path);

/// Throws a UsageError that names the line and ends in `advice`, unless the text is Lua. It runs nothing.
void check_syntax(const Source& source, std::string_view advice);

/// What all Lua states of one script share. Any thread may call it.
class Program {
 public:
  /// `limit` is how long its code may run at a time. State 0 is the main one, and each thread has one more.
  Program(Source read, std::uint32_t threads, Duration limit, std::vector<std::string> secrets);

  /// Keeps the first error, which fails the run even if the script catches it. Returns it without secrets.
  std::string note_error(std::string message);
  [[noreturn]] void fail(std::string message) { throw ScriptError(note_error(std::move(message))); }
  /// Empty if there has been none.
  std::string first_error() const;
  /// Fails `result` with that error, if there is one.
  void blame(stats::Result& result) const;

  /// A warning that has been given already is left out.
  void warn(stats::FindingCode code, std::string message);
  std::vector<stats::Finding> warnings() const;

  /// The script has read `value` from the environment, which makes it a secret.
  void note_secret(std::string value);
  /// Those, and the secrets of the command line.
  std::vector<std::string> secrets() const;

  const Source source;
  Watchdog watchdog;

 private:
  mutable std::mutex mutex_;
  std::string first_error_;
  std::vector<std::string> secrets_;
  std::vector<stats::Finding> warnings_;
};

}  // namespace hello::load::lua
